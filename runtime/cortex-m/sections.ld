/* The layout of every firmware. A board's script defines FLASH and RAM and includes this;
   the link command defines maskc_stack_bytes and names the gadget's library gadget.a. */
ENTRY(maskc_start)

PHDRS {
  code PT_LOAD FLAGS(5);
  data PT_LOAD FLAGS(6);
}

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > FLASH :code

  /* A section of its own, whose size is the gadget's code size. */
  .gadget : ALIGN(4) { KEEP(gadget.a:*(.text .text.* .rodata .rodata.*)) } > FLASH

  .text : ALIGN(4) {
    *(.text .text.* .rodata .rodata.*)
    . = ALIGN(4);
  } > FLASH

  .data : ALIGN(4) {
    maskc_data_start = .;
    *(.data .data.*)
    . = ALIGN(4);
    maskc_data_end = .;
  } > RAM AT > FLASH :data
  maskc_data_image = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(4) {
    maskc_bss_start = .;
    *(.bss .bss.* COMMON)
    . = ALIGN(4);
    maskc_bss_end = .;
  } > RAM :data

  /* The stack itself is at the top of RAM. This makes the linker say how much is missing. */
  .stack_reservation (NOLOAD) : { . += maskc_stack_bytes; } > RAM :NONE

  /* Notes for `maskc verify`. They take no room on the board. Those of another
     gadget are not kept, since they would keep its code even if nothing calls it. */
  .maskc.hints 0 (INFO) : { KEEP(gadget.a:*(.maskc.hints)) *(.maskc.hints) }

  /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}

maskc_stack_top = ORIGIN(RAM) + LENGTH(RAM);
maskc_free_start = maskc_bss_end;
maskc_free_end = maskc_stack_top - maskc_stack_bytes;
