/* STM32F303RC. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 40K
}

/* The masks wait in the 8 KiB of core-coupled RAM. */
maskc_lab_only_pool = 0x10000000;

INCLUDE sections.ld
