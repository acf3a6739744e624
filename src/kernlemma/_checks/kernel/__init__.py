"""Whether a formula is a positive semidefinite kernel."""
