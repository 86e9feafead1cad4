/* STM32F415RG. The 64 KiB of core-coupled RAM are not used. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

/* The register that gives random words, so that `maskc verify` can follow them through the fill. */
maskc_rng_data = 0x50060808;

INCLUDE sections.ld
