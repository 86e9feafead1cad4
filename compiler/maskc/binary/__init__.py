"""What reads only a linked ELF and its manifest: emulation and measurement."""
