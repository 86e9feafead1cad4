# make [ORDER=2] [SCHEME=ml-kem-1024]
ORDER ?= 1
SCHEME ?= ml-kem-768
MASKC ?= maskc
RUNTIME ?= ../../runtime
OUT ?= ../../out/key-exchange-$(SCHEME)-$(ORDER)

BOARD := $(RUNTIME)/boards/qemu-mps2-an386
CFLAGS := -mcpu=cortex-m4 -mthumb -O2 -ffreestanding -Wall -Wextra \
	-I$(OUT) -I$(RUNTIME)/include -I$(RUNTIME)/harness -I$(RUNTIME)/cortex-m
# The library's bound, and room for main and the random source. Too little RAM is then a link error.
STACK = $(shell sed -n 's/.*CRYPTO_STACK_BYTES //p' $(OUT)/api.h)+512
LDFLAGS = -nostdlib -T$(BOARD)/board.ld -L$(RUNTIME)/cortex-m -Wl,--gc-sections,--defsym=maskc_stack_bytes=$(STACK)

.PHONY: run
run: $(OUT)/firmware.elf
	qemu-system-arm -machine mps2-an386 -nodefaults -display none -nic none -serial stdio -no-reboot -kernel $<

$(OUT)/firmware.elf: main.c $(RUNTIME)/cortex-m/startup.c $(wildcard $(BOARD)/*.c) $(OUT)/libcrypto_kem.a
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) $^ -lgcc -o $@

$(OUT)/libcrypto_kem.a:
	$(MASKC) kem --order $(ORDER) -p scheme=$(SCHEME) -o $(OUT)
