/* QEMU's mps2-an386. Code is in SSRAM1; the large PSRAM leaves room for big test batches. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw) : ORIGIN = 0x21000000, LENGTH = 16M
}

INCLUDE sections.ld
