"""The small language in which authors write questions."""
