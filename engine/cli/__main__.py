"""`python -m engine.cli` is the `kst` command."""

from engine.cli.main import main

if __name__ == "__main__":
    main(prog_name="kst")
