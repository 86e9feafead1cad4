// DEFINE: %{source} = maskc-opt %s --mask-set-order=order=2 --mask-check-source --mask-wrap-entry=count=100
// RUN: %{source} --mask-lower-to-shares | FileCheck %s --check-prefix=SHARES
// RUN: %{source} --mask-compile-m4=model=%models/m4.toml --m4-print -o /dev/null | FileCheck %s --check-prefix=HARDENED
// RUN: %{source} --mask-compile-m4 --m4-print -o /dev/null | FileCheck %s --check-prefix=PLAIN --implicit-check-not='@ clear'

// SHARES:         scf.for
// SHARES:           mask.leaf builtin pini
// SHARES-COUNT-3:     mask.random
// SHARES-NOT:         mask.random

// HARDENED: bl maskc_rng_fill
// HARDENED: @ clear
// HARDENED: {{^}}gadget:

// PLAIN: bl maskc_rng_fill
// PLAIN: {{^}}gadget:

func.func @gadget(%x: !mask.bool<16>, %y: !mask.bool<16>) -> !mask.bool<16> {
  %product = mask.secand pini %x, %y : !mask.bool<16>
  %z = mask.xor %x, %product : !mask.bool<16>
  return %z : !mask.bool<16>
}
