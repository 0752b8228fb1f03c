"""The command line. It only translates: each command calls the library."""
