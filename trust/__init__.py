"""The measurements behind docs/trust.md."""
