/* STM32L4R5ZI. SRAM1, SRAM2 and SRAM3 follow each other. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 2048K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 640K
}

/* The register that gives random words, so that `maskc verify` can follow them through the fill. */
maskc_rng_data = 0x50060808;

INCLUDE sections.ld
