"""Fitting questions, learning and forgetting, by the loss of each next answer."""
