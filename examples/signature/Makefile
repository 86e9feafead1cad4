# make [ORDER=3] [SCHEME=ml-dsa-44]
# make firmware BOARD=stm32f4-discovery
ORDER ?= 1
SCHEME ?= ml-dsa-65
BOARD ?= qemu-mps2-an386
MASKC ?= maskc
OUT ?= out/$(SCHEME)-$(ORDER)
FIRMWARE := $(OUT)/$(notdir $(BOARD)).elf

CFLAGS := -mcpu=cortex-m4 -mthumb -O2 -Wall -Wextra -I$(OUT)
# The library's bound, and room for main and the random source. Too little RAM is then a link error.
STACK = $(shell sed -n 's/.*CRYPTO_STACK_BYTES //p' $(OUT)/api.h)+512
LDFLAGS = $(shell $(MASKC) config --board-flags $(BOARD)) -Wl,--gc-sections,--defsym=maskc_stack_bytes=$(STACK)

.PHONY: run firmware
run: $(FIRMWARE)
	qemu-system-arm -machine mps2-an386 -nodefaults -display none -nic none -serial stdio -no-reboot -kernel $<

firmware: $(FIRMWARE)

$(FIRMWARE): main.c $(OUT)/libcrypto_sign.a
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) $^ -lgcc -o $@

$(OUT)/libcrypto_sign.a:
	$(MASKC) sign --order $(ORDER) -p scheme=$(SCHEME) -o $(OUT)
