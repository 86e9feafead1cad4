// RUN: split-file %s %t && cd %t
// DEFINE: %{opt} = maskc-opt --json-diagnostics

// RUN: not %{opt} unparsed 2>&1 | FileCheck %s --check-prefix=PARSER --match-full-lines
// PARSER: {"column":10,"file":"unparsed","line":2,"message":"use of undeclared SSA value name","severity":"error"}

// RUN: not %{opt} square --mask-wrap-entry --mask-prepare-proof --mask-check-separation 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NOTES
// NOTES:      "line":3,"message":"this multiplies dependent sharings{{.*}}","severity":"error"}
// NOTES-NEXT: comes from here","severity":"note"}
// NOTES-NEXT: "line":3,"message":"write refresh({{.*}}","severity":"note"}

// RUN: sed 's/{}/{mask.plain}/' square | %{opt} --mask-wrap-entry --mask-explain 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK --implicit-check-not=func.func
// REMARK: "file":"<stdin>","line":3,"message":"refreshed {{.*}}","severity":"remark"}

// RUN: printf '%%0300d' 0 | tr 0 '(' | not %{opt} 2>&1 | FileCheck %s --check-prefix=DEEP
// DEEP: {"column":257,"file":"<stdin>","line":1,"message":"brackets may be nested 256 deep","severity":"error"}

// RUN: not %{opt} huge 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: {"column":0,"file":"","line":0,"message":"this source takes more memory{{.*}}","severity":"error"}

// RUN: maskc-opt square --emit-bytecode | not maskc-opt 2>&1 | FileCheck %s --check-prefix=BYTECODE
// BYTECODE: <stdin>:1:1: error: this is MLIR bytecode, and maskc reads only text

//--- unparsed
func.func @f() -> i32 {
  return %x : i32
}

//--- square
!q = !mask.modq<7, 2>
func.func @square(%x: !q) -> !q attributes {} {
  %y = mask.secmul %x, %x : !q
  return %y : !q
}

//--- huge
func.func @f() {
  return %x#4000000000 : i32
}
