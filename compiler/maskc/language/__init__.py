"""The gadget language: Python that runs at compile time and builds `mask` IR."""
