"""Reading and judging what a student types."""
