"""From typed text to a tree, and from a tree to what the student is shown."""
