"""Tables in files, as text cells: reading them as people save them, and writing them."""
