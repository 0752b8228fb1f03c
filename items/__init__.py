"""What a student is asked. It holds the bundled course."""

from pathlib import Path

BUNDLED_NAME = "elementary-math"  # stands for the file on the command line
BUNDLED_COURSE = Path(__file__).parent / "courses" / "elementary_mathematics.toml"

__all__ = ["BUNDLED_COURSE", "BUNDLED_NAME"]
