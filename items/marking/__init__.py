"""Marking what a student types: `syntax` reads it, `equality` compares it, `forms` judge it."""
