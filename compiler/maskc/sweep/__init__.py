"""`maskc sweep`: many builds, each run, verified and measured, and the reports on them."""
