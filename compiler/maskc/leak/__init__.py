"""Fixed-versus-random t-tests on traces simulated from a linked ELF, its manifest and a leakage model."""
