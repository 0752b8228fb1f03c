"""The pages of teachers and the administrator."""
