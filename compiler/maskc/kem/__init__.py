"""`maskc kem`: the gadgets of ML-KEM behind the functions that pqm4 and PQClean have."""
