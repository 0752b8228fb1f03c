"""Learning between two tests, corrected for guessing (Smith and White 2021)."""
