//===- CallFrames.cpp - The .cfi directives that debuggers unwind by ------===//

#include "passes/M4/CallFrames.h"
#include "llvm/Support/FormatVariadic.h"

namespace maskc::m4 {

/// By how many bytes `op`, which writes sp, makes the frame grow.
static std::optional<int64_t> growthOf(Instruction op) {
  Form form = op.getForm();
  if (!isa<AddOp, SubOp>(*op) || registerOf(form.first) != Register::SP || form.shift)
    return std::nullopt;
  std::optional<uint32_t> bytes = form.imm;
  if (auto constant = bytes ? ConstantOp() : form.second.getDefiningOp<ConstantOp>())
    bytes = constant.getValue();
  if (!bytes)
    return std::nullopt;
  return isa<SubOp>(*op) ? int64_t{*bytes} : -int64_t{*bytes};
}

CallFrames::Frame CallFrames::after(Operation *op) const {
  Frame next = frame;
  if (auto label = dyn_cast<LabelOp>(op))
    return atLabels.lookup_or(label.getNumber(), frame);
  if (auto push = dyn_cast<PushOp>(op))
    for (Register saved : llvm::reverse(registersIn(push.getSaved()))) {
      next.bytes += 4;
      next.depths[llvm::to_underlying(saved)] = next.bytes;
    }
  if (auto instruction = dyn_cast<Instruction>(op);
      instruction && registersOf(op->getResults()) & setOf(Register::SP)) {
    if (std::optional<int64_t> growth = growthOf(instruction); growth && *growth >= -frame.bytes)
      next.bytes += *growth;
    else
      next.isLost = true;
  }
  return next;
}

void CallFrames::describe(const Frame &next) {
  if (next.bytes != frame.bytes)
    os << "\t.cfi_def_cfa_offset\t" << next.bytes << '\n';
  for (auto [number, old, depth] : llvm::enumerate(frame.depths, next.depths)) {
    auto reg = static_cast<Register>(number);
    if (depth == old && (reg != Register::LR || next.isLost == frame.isLost))
      continue;
    if (reg == Register::LR && next.isLost)
      os << "\t.cfi_undefined\tlr\n";
    else if (depth)
      os << llvm::formatv("\t.cfi_offset\t{0}, {1}\n", stringifyRegister(reg), -depth);
    else
      os << "\t.cfi_restore\t" << stringifyRegister(reg) << '\n';
  }
  frame = next;
}

void CallFrames::follow(Operation *op) {
  if (auto branch = dyn_cast<BranchOp>(op))
    atLabels.try_emplace(branch.getTarget(), frame);
  describe(after(op));
}

} // namespace maskc::m4
