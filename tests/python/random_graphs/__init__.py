"""Differential tests on seeded random graphs. docs/testing.md says how to run them at length."""
