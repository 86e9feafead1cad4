"""The `maskc` command."""
