"""The built-in proposer, which needs no model."""
