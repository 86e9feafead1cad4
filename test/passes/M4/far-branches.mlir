// Each branch is at the edge of an encoding's reach, which the assemblers check for themselves.
// RUN: awk -f %S/Inputs/stretch.awk %s \
// RUN:   | maskc-opt --pass-pipeline='builtin.module(m4.func(m4-relax), m4-print{output=%t.s})' -o /dev/null
// RUN: %code %t.s | grep -v mov | FileCheck %s
// RUN: sh %S/Inputs/assemble.sh %t.s

// CHECK-LABEL: {{^}}conditional_forward:
// CHECK: beq.n
// CHECK: beq.w
m4.func @conditional_forward {
  m4.b if eq 1
  // 256 bytes
  m4.label 1
  m4.b if eq 2
  // 258 bytes
  m4.label 2
  m4.return
}

// CHECK-LABEL: {{^}}conditional_backward:
// CHECK: bne.n
// CHECK: bne.w
m4.func @conditional_backward {
  m4.label 1
  // 252 bytes
  m4.b if ne 1
  m4.label 2
  // 254 bytes
  m4.b if ne 2
  m4.return
}

// CHECK-LABEL: {{^}}unconditional:
// CHECK: b.n
// CHECK: b.w
m4.func @unconditional {
  m4.b 1
  // 2048 bytes
  m4.label 1
  m4.b 2
  // 2050 bytes
  m4.label 2
  m4.return
}

// CHECK-LABEL: {{^}}one_growth_causes_another:
// CHECK-NEXT: beq.w
// CHECK-NEXT: bne.w
m4.func @one_growth_causes_another {
  m4.b if eq 1
  m4.b if ne 2
  // 254 bytes
  m4.label 1
  // 8 bytes
  m4.label 2
  m4.return
}

// CHECK-LABEL: {{^}}past_a_megabyte:
// CHECK-NEXT: bge.n [[SKIP:.+]]
// CHECK-NEXT: b.w .Lpast_a_megabyte.1
// CHECK-NEXT: [[SKIP]]:
m4.func @past_a_megabyte {
  m4.b if lt 1
  // 1048576 bytes
  m4.label 1
  m4.return
}
