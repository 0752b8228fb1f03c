"""One module for each command. Each defines `command`, and imports the library inside it."""
