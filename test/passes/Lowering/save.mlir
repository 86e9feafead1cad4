// RUN: maskc-opt %s --mask-save=output=%t -o /dev/null
// RUN: FileCheck %s --implicit-check-not='#loc' < %t
// RUN: cat %t %t | maskc-opt

// CHECK: "func.return"() : () -> () loc("source.py":3:5)
func.func @saved() {
  return loc("source.py":3:5)
}
