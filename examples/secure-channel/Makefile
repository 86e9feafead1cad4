# make [ORDER=2]
ORDER ?= 1
MASKC ?= maskc
OUT ?= out/$(ORDER)

GADGETS := ml_kem_keygen ml_kem_encaps ml_kem_decaps hash_ek.py aes_gcm_encrypt aes_gcm_decrypt
CFLAGS := -mcpu=cortex-m4 -mthumb -O2 -Wall -Wextra -I$(OUT)
# The largest bound of an entry, and room for main and the random source.
STACK = $(shell sed -n 's/^.define .*_STACK_BYTES //p' $(OUT)/channel.h | sort -n | tail -1)+512
LDFLAGS = $(shell $(MASKC) config --board-flags qemu-mps2-an386) -Wl,--gc-sections,--defsym=maskc_stack_bytes=$(STACK)

.PHONY: run verify
run: $(OUT)/firmware.elf
	qemu-system-arm -machine mps2-an386 -nodefaults -display none -nic none -serial stdio -no-reboot -kernel $<

verify: $(OUT)/libchannel.a
	$(MASKC) verify $(OUT)

$(OUT)/firmware.elf: main.c $(OUT)/libchannel.a
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) $^ -lgcc -o $@

$(OUT)/libchannel.a: hash_ek.py
	$(MASKC) library $(GADGETS) --name channel --order $(ORDER) -p scheme=ml-kem-768 -p key_bits=256 -o $(OUT)
