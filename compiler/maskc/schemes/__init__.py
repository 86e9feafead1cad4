"""`maskc kem` and `maskc sign`: the gadgets of ML-KEM and ML-DSA behind the functions that pqm4 and PQClean have."""
