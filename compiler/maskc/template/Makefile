# `make` links the gadget and main.c into out/BOARD.elf, and `make run` boots that in QEMU.
# QEMU's board has predictable masks. For a real one: make BOARD=stm32f4-discovery
BOARD = qemu-mps2-an386
MASKC ?= maskc
STACK_BYTES = 16384

out/$(BOARD).elf: main.c out/libmasked.a Makefile
	arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -g -Wall -Wextra -Iout -DSTACK_BYTES=$(STACK_BYTES) \
	  $(shell $(MASKC) config --board-flags $(BOARD)) -Wl,--defsym=maskc_stack_bytes=$(STACK_BYTES) \
	  main.c out/libmasked.a -lgcc -o $@

out/libmasked.a: maskc.toml
	$(MASKC) build maskc.toml -o out --depfile out/masked.d

.PHONY: run
run: out/qemu-mps2-an386.elf
	qemu-system-arm -machine mps2-an386 -display none -monitor none -serial stdio -no-reboot -kernel $<

-include out/masked.d
