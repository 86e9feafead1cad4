//===- Encoding.cpp - What Thumb-2 can encode, and in how many bytes ------===//

#include "dialect/M4/Encoding.h"

using namespace maskc;
using namespace maskc::m4;

bool m4::isModifiedImmediate(uint32_t value) {
  uint32_t low = value & 0xff, high = value >> 8 & 0xff;
  if (value == low || value == low * 0x00010001 || value == high * 0x01000100 ||
      value == low * 0x01010101)
    return true;
  return value >> llvm::countr_zero(value) <= 0xff;
}

bool m4::needsTwoMoves(uint32_t value) {
  return value > 0xffff && !isModifiedImmediate(value) && !isModifiedImmediate(~value);
}

static bool isLow(Value value) { return !value || registerOf(value) < Register::R8; }

bool m4::hasNarrowEncoding(Operation *op) {
  if (auto move = dyn_cast<MovOp>(op))
    return !move.getShift();
  if (!isa<LdrOp, LdrhOp, LdrbOp, StrOp, StrhOp, StrbOp>(op))
    return isa<RevealOp>(op);
  Form form = cast<Instruction>(op).getForm();
  unsigned bytes = form.bytes;
  if (!isLow(form.data ? form.data : op->getResult(0)) || form.amount || *form.imm % bytes)
    return false;
  if (registerOf(form.base) == Register::SP)
    return bytes == 4 && !form.index && *form.imm < 1024;
  return isLow(form.base) && isLow(form.index) && *form.imm < 32 * bytes;
}

unsigned m4::sizeOf(Operation *op) {
  return TypeSwitch<Operation *, unsigned>(op)
      .Case<LabelOp, NameOp, HintOp>([](auto) { return 0; })
      .Case<NopOp, CpsidOp>([](auto) { return 2; })
      .Case([](AddressOp) { return 8; })
      .Case([](ConstantOp constant) { return needsTwoMoves(constant.getValue()) ? 8 : 4; })
      .Case<ReturnOp, LeaveOp>([](auto done) { return done.getSaved() ? 4 : 2; })
      .Default([](Operation *other) { return kNarrowAttr.isOn(other) ? 2 : 4; });
}

static LogicalResult verifyAddress(Instruction op, const Form &form) {
  if (*form.imm > kMaxOffset)
    return op->emitOpError() << "needs an offset from 0 to " << kMaxOffset << ", but got "
                             << static_cast<int32_t>(*form.imm);
  if (form.index && *form.imm)
    return op->emitOpError("takes an index or an offset, but got both");
  if (form.amount > (form.index ? 3 : 0))
    return op->emitOpError() << "can shift an index by at most 3, but got " << form.amount;
  return success();
}

static LogicalResult verifyOperand2(Instruction op, const Form &form) {
  if (static_cast<bool>(form.second) == form.imm.has_value() || (form.imm && form.shift))
    return op->emitOpError("takes either an immediate or a register, which may be shifted");
  bool takes12Bits = isa<AddOp, SubOp>(op.getOperation());
  if (form.imm && !isModifiedImmediate(*form.imm) && (!takes12Bits || *form.imm > kMaxOffset))
    return op->emitOpError() << "cannot encode the immediate " << *form.imm;
  if (form.shift ? form.amount < 1 || form.amount > 31 : form.amount != 0)
    return op->emitOpError() << "needs a shift by 1 to 31, but got " << form.amount;
  return success();
}

LogicalResult m4::verifyEncodable(Instruction op) {
  if (kNarrowAttr.isOn(op) && !hasNarrowEncoding(op))
    return op->emitOpError("has no 16-bit encoding that leaves the flags alone");
  Form form = op.getForm();
  if (form.base)
    return verifyAddress(op, form);
  if (llvm::is_contained({Kind::ALU, Kind::Move, Kind::Compare}, form.kind))
    return verifyOperand2(op, form);
  if (form.fourth && (registerOf(form.third) != registerOf(op->getResult(0)) ||
                      registerOf(form.fourth) != registerOf(op->getResult(1))))
    return op->emitOpError("must leave its sum in the registers that it came in");
  if (form.kind == Kind::Extract && (!*form.imm || uint64_t{*form.imm} + form.amount > 32))
    return op->emitOpError() << "cannot take " << *form.imm << " bits from bit " << form.amount;
  return success();
}
