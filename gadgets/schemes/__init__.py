"""ML-KEM (FIPS 203) and ML-DSA (FIPS 204), from the gadgets of the library."""
