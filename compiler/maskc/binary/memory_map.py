"""Where a call that is emulated or checked has its stack and its arguments, clear of any board's flash and RAM."""

RETURN_ADDRESS = 0x1F00_0000
STACK = range(0x3000_0000, 0x3800_0000)
ARGUMENTS = range(0x6000_0000, 0xA000_0000)
SPARE_STACK_BYTES = 0x4_0000  # so that edited code, or a wrong bound, is measured instead of faulting
PERIPHERAL_BYTES = 0x400  # the aligned block around a random generator's register
RANDOM_DATA = "maskc_rng_data"  # by this symbol, a board's linker script says which register gives its random words
