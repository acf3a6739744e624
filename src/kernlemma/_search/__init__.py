"""The search for counterexamples. What it finds is a proposal, until the checker accepts it."""
