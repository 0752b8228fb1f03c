"""Fitting a model to responses, and judging how well it fits."""
