//===- Clears.h - The instructions that handle only zeros -----------------===//

#pragma once

#include "passes/M4/Processor.h"

namespace maskc::m4 {

enum class ClearKind : uint8_t { Alu, ShiftedAlu, Store, Load, Multiply };
constexpr std::array kClearKinds{ClearKind::Alu, ClearKind::ShiftedAlu, ClearKind::Store,
                                 ClearKind::Load, ClearKind::Multiply};

inline Exposure exposureOf(ClearKind clear) {
  auto zeros = [](Kind kind, std::initializer_list<Port> ports) {
    Exposure exposure{kind};
    for (Port port : ports)
      exposure[port] = Label();
    return exposure;
  };
  using enum Port;
  switch (clear) {
  case ClearKind::Alu:
    return zeros(Kind::ALU, {First, Second, Result});
  case ClearKind::ShiftedAlu:
    return zeros(Kind::ALU, {First, Second, Shifted, Result});
  case ClearKind::Store:
    return zeros(Kind::Store, {Base, Address, Data});
  case ClearKind::Load:
    return zeros(Kind::Load, {Base, Address, Data, Result, Old});
  case ClearKind::Multiply:
    return zeros(Kind::Multiply, {First, Second, Third, Result});
  }
  llvm_unreachable("unknown kind of clear");
}

} // namespace maskc::m4
