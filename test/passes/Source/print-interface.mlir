// RUN: maskc-opt %s --mask-wrap-entry=count=5 --mask-print-interface -o /dev/null | FileCheck %s --implicit-check-not=stack_bytes
// RUN: maskc-opt %s --mask-wrap-entry=count=5 --mask-compile-m4 --mask-print-interface=output=%t -o /dev/null
// RUN: FileCheck %s --check-prefixes=CHECK,COMPILED < %t
// RUN: rm %t && not maskc-opt %s --mask-print-interface=output=%t 2>&1 | FileCheck %s --check-prefix=NO-ENTRY
// RUN: test ! -e %t
// RUN: not maskc-opt %s --mask-wrap-entry --mask-print-interface=output=%t/missing 2>&1 | FileCheck %s --check-prefix=NO-FOLDER

// NO-ENTRY:  there is no entry: run mask-wrap-entry first
// NO-FOLDER: cannot open output file

// CHECK:      "arguments": [
// CHECK:        "count": 5,
// CHECK-NEXT:   "direction": "out",
// CHECK-NEXT:   "element_bytes": 2,
// CHECK-NEXT:   "encoding": "arithmetic",
// CHECK-NEXT:   "modulus": 3329,
// CHECK-NEXT:   "name": "out0",
// CHECK-NEXT:   "shares": 3,
// CHECK-NEXT:   "stride_bytes": 12
// CHECK:        "bits": 3,
// CHECK:        "element_bytes": 1,
// CHECK-NEXT:   "encoding": "boolean",
// CHECK-NEXT:   "name": "flags",
// CHECK-NEXT:   "shares": 3,
// CHECK-NEXT:   "stride_bytes": 8
// CHECK:        "modulus": 4294967296,
// CHECK:        "encoding": "public",
// CHECK-NEXT:   "name": "in2",
// CHECK-NEXT:   "shares": 1,
// CHECK:      "claim": "ni",
// CHECK-NEXT: "entry": "gadget"
// CHECK-NEXT: "hiding": []
// COMPILED-NEXT: "stack_bytes": {{[0-9]+}}
func.func @gadget(%flags: !mask.bool<3, 3> {mask.name = "flags"}, %x: !mask.mod2k<32, 3>, %k: i32)
    -> !mask.modq<3329, 3> attributes {mask.claim = "ni"} {
  %y = mask.embed %k : !mask.modq<3329, 3>
  return %y : !mask.modq<3329, 3>
}
