# Assembles $1 with GNU as and with LLVM, and fails unless every section has the same bytes.
set -e
arm-none-eabi-as --fatal-warnings "$1" -o "$1.gnu.o"
llvm-mc --triple=thumbv7em-none-eabi --fatal-warnings --filetype=obj "$1" -o "$1.llvm.o"
for assembler in gnu llvm; do
  arm-none-eabi-ld -e 0 "$1.$assembler.o" -o "$1.$assembler.elf"
  arm-none-eabi-objcopy -O binary "$1.$assembler.elf" "$1.$assembler.bin"
done
cmp "$1.gnu.bin" "$1.llvm.bin"
