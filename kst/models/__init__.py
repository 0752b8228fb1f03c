"""Probabilistic models on a structure: a prior over its states, and how students answer."""
