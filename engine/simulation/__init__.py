"""Simulated students, taking the same assessment as real ones."""
