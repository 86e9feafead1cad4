//===- Forms.cpp - Each bit of a secret as a sum of other bits ------------===//
// A gate is affine where its operands are constant or equal. So a doubling in GF(2^8) is found to
// be linear, whether it is written with a mask, a comparison or a difference.

#include "passes/Bitslice/Forms.h"

using namespace maskc;
using namespace maskc::mask;

static Form constantForm(bool value) { return value ? Form{kOneAtom} : Form{}; }
static bool isConstant(const Form &form) { return form.empty() || form.back() == kOneAtom; }

static std::optional<Form> productOf(const Form &lhs, const Form &rhs) {
  if (isConstant(lhs))
    return lhs.empty() ? lhs : rhs;
  if (isConstant(rhs))
    return rhs.empty() ? rhs : lhs;
  if (Form difference = sumOf(lhs, rhs); isConstant(difference))
    return difference.empty() ? lhs : Form{};
  return std::nullopt;
}

/// The carry into each of the first `bits` bits of x + y, or the borrows of x - y.
static std::optional<Forms> carriesOf(const Forms &x, const Forms &y, size_t bits, bool borrows) {
  Forms carries(1);
  for (size_t bit = 0; bit + 1 < bits; ++bit) {
    Form first = sumOf(x[bit], constantForm(borrows));
    std::optional<Form> outvoted = productOf(sumOf(first, y[bit]), sumOf(first, carries.back()));
    if (!outvoted)
      return std::nullopt;
    carries.push_back(sumOf(first, *outvoted));
  }
  return carries;
}

Form mask::sumOf(const Form &lhs, const Form &rhs) {
  Form sum;
  std::ranges::set_symmetric_difference(lhs, rhs, std::back_inserter(sum));
  return sum;
}

bool mask::worksOnBits(Operation *op) {
  if (op->getNumResults() != 1 || !isa<BoolType>(op->getResult(0).getType()))
    return false;
  if (auto product = dyn_cast<SecAndOp>(op))
    return product.getVariant() == AndVariant::PINI && kPlainAttr.isOn(op);
  if (isa<AndOp, ShlOp, ShrOp, RotlOp>(op))
    return constantOf(op->getOperand(1)).has_value();
  return isa<XorOp, ResizeOp, SharewiseParityOp, EmbedOp, LiteralOp, SecAddOp, SecLessOp>(op);
}

std::optional<Forms> mask::affineResultOf(Operation *op, function_ref<Forms(Value)> formsOf) {
  int64_t bits = bitsOf(op->getResult(0).getType());
  auto constant = [&](uint64_t value) {
    Forms forms;
    for (int64_t bit = 0; bit < bits; ++bit)
      forms.push_back(constantForm(value >> bit & 1));
    return forms;
  };
  if (auto literal = dyn_cast<LiteralOp>(op))
    return constant(literal.getValue());
  std::array<Forms, 2> operands;
  for (auto [forms, operand] : llvm::zip(operands, op->getOperands())) {
    std::optional<uint64_t> known = constantOf(operand);
    forms = known ? constant(*known) : formsOf(operand);
  }
  const Forms &x = operands[0], &y = operands[1];
  Forms carries;
  if (isa<SecAddOp, SecLessOp>(op)) {
    auto sum = dyn_cast<SecAddOp>(op);
    std::optional<Forms> all = carriesOf(x, y, x.size() + !sum, !sum || sum.getSubtracts());
    if (!all)
      return std::nullopt;
    carries = std::move(*all);
  }
  auto at = [](const Forms &forms, int64_t bit) {
    return bit >= 0 && bit < std::ssize(forms) ? forms[bit] : Form{};
  };
  auto amount = [&](int64_t modulus) -> int64_t {
    return *constantOf(op->getOperand(1)) % modulus;
  };
  int64_t wholeShift = bits > kRegisterBits ? kMaxBits : kRegisterBits;
  Forms result;
  for (int64_t bit = 0; bit < bits; ++bit) {
    std::optional<Form> form =
        TypeSwitch<Operation *, std::optional<Form>>(op)
            .Case<ResizeOp, EmbedOp>([&](auto) { return at(x, bit); })
            .Case([&](XorOp) { return sumOf(x[bit], at(y, bit)); })
            .Case<AndOp, SecAndOp>([&](auto) { return productOf(x[bit], y[bit]); })
            .Case([&](ShlOp) { return at(x, bit - amount(wholeShift)); })
            .Case([&](ShrOp) { return at(x, bit + amount(wholeShift)); })
            .Case([&](RotlOp) { return x[(bit + bits - amount(bits)) % bits]; })
            .Case([&](SecAddOp) { return sumOf(sumOf(x[bit], y[bit]), carries[bit]); })
            .Case([&](SecLessOp) { return carries.back(); })
            .Case([&](SharewiseParityOp parity) {
              Form sum;
              for (uint64_t rest = parity.getMasks()[bit]; rest; rest &= rest - 1)
                sum = sumOf(sum, x[llvm::countr_zero(rest)]);
              return sum;
            });
    if (!form)
      return std::nullopt;
    result.push_back(std::move(*form));
  }
  return result;
}
