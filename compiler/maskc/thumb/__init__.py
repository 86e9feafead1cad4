"""Thumb-2 instructions: the one decoder, and what they cost."""
