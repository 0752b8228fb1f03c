"""Logs of practice: how well the next answer is predicted, learning, retention, bad questions."""
