"""The forms that an answer can take."""
