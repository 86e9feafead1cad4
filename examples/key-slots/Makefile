# make [ORDER=2] [SCHEME=ml-kem-1024]
ORDER ?= 1
SCHEME ?= ml-kem-768
MASKC ?= maskc
OUT ?= out/$(SCHEME)-$(ORDER)

CFLAGS := -mcpu=cortex-m4 -mthumb -O2 -Wall -Wextra -I$(OUT)
# The library's bound, and room for main and the random source. Too little RAM is then a link error.
STACK = $(shell sed -n 's/.*CRYPTO_STACK_BYTES //p' $(OUT)/api.h)+512
LDFLAGS = $(shell $(MASKC) config --board-flags qemu-mps2-an386) -Wl,--gc-sections,--defsym=maskc_stack_bytes=$(STACK)

.PHONY: run
run: $(OUT)/slots.elf
	qemu-system-arm -machine mps2-an386 -nodefaults -display none -nic none -serial stdio -no-reboot -kernel $<

$(OUT)/slots.elf: main.c slots.c simulated_flash.c $(OUT)/libcrypto_kem.a
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) $^ -lgcc -o $@

$(OUT)/libcrypto_kem.a:
	$(MASKC) kem --order $(ORDER) -p scheme=$(SCHEME) -o $(OUT)
