# One gadget at three orders in one firmware. `make run` boots it in QEMU.
MASKC ?= maskc
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m4 -mthumb -Os -g -Wall -Wextra
ORDERS = 1 2 3
OUT = out

$(OUT)/firmware.elf: main.c $(ORDERS:%=$(OUT)/a2b_%.o)
	$(CC) $(CFLAGS) -I$(OUT) $(shell $(MASKC) config --board-flags qemu-mps2-an386) $^ -lgcc \
	  -Wl,--gc-sections,--defsym=maskc_stack_bytes=4096 -o $@

# A build folder for each order, which `maskc verify` takes. The assembly needs no other file.
$(OUT)/a2b_%.o: $(OUT)/%/manifest.json
	$(CC) $(CFLAGS) -c $(OUT)/$*/a2b_$*.S -o $@

$(ORDERS:%=$(OUT)/%/manifest.json): $(OUT)/%/manifest.json:
	$(MASKC) build a2b.toml --order $* --entry a2b_$* -o $(@D) --depfile $(@D)/build.d

.PHONY: run
run: $(OUT)/firmware.elf
	qemu-system-arm -machine mps2-an386 -display none -monitor none -serial stdio -no-reboot -kernel $<

-include $(ORDERS:%=$(OUT)/%/build.d)
