"""The courses that come with the package."""

from pathlib import Path

_FOLDER = Path(__file__).parent / "courses"

# Each name stands for its file on the command line.
BUNDLED_COURSES = {
    "elementary-math": _FOLDER / "elementary_mathematics.toml",
    "algebra": _FOLDER / "algebra.toml",
}
BUNDLED_NAME = "elementary-math"  # the one that is used when none is named
BUNDLED_COURSE = BUNDLED_COURSES[BUNDLED_NAME]
