"""Symmetric ciphers, their modes, and hashes."""
