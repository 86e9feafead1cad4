"""Linking a gadget for a board, and booting it."""
