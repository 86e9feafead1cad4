"""Limits on what a user may give, which several layers enforce."""

MAX_ORDER = 31
MAX_ELEMENTS = 2**22  # of an array or a table
MAX_NUMBER_BITS = 8192  # of an integer in a parameter or a data file
MAX_JOBS = 1024
DEFAULT_LATENCY = 10_000  # the simulated cycles for which interrupts may stay masked
MAX_LATENCY = 1_000_000_000
