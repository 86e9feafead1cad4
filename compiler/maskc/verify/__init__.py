"""Asking maskc-opt about a source's security, and saying what it answered."""
