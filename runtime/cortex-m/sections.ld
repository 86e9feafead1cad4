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
    *(.glue_7 .glue_7t .vfp11_veneer .v4_bx .iplt .rel.iplt .igot.plt) /* GNU ld's own, all empty */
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

  /* Named only for links that warn of every section which the script does not place. */
  .comment 0 : { *(.comment) }
  .ARM.attributes 0 : { *(.ARM.attributes) }
  .debug_abbrev 0 : { *(.debug_abbrev) }
  .debug_addr 0 : { *(.debug_addr) }
  .debug_aranges 0 : { *(.debug_aranges) }
  .debug_frame 0 : { *(.debug_frame) }
  .debug_info 0 : { *(.debug_info) }
  .debug_line 0 : { *(.debug_line) }
  .debug_line_str 0 : { *(.debug_line_str) }
  .debug_loc 0 : { *(.debug_loc) }
  .debug_loclists 0 : { *(.debug_loclists) }
  .debug_macro 0 : { *(.debug_macro) }
  .debug_ranges 0 : { *(.debug_ranges) }
  .debug_rnglists 0 : { *(.debug_rnglists) }
  .debug_str 0 : { *(.debug_str) }
  .debug_str_offsets 0 : { *(.debug_str_offsets) }
  .symtab 0 : { *(.symtab) }
  .strtab 0 : { *(.strtab) }
  .shstrtab 0 : { *(.shstrtab) }

  /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .note.GNU-stack .llvm_addrsig) }
}

maskc_stack_top = ORIGIN(RAM) + LENGTH(RAM);
maskc_free_start = maskc_bss_end;
maskc_free_end = maskc_stack_top - maskc_stack_bytes;
