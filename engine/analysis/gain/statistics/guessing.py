"""The guessing rate, which the user states as a number of options or as a probability."""

from numbers import Real

from kst.checks import proportion
from kst.errors import KstError

MAX_GUESS = 0.99


def check_stated(options: object, guess: object) -> None:
    if options is None and guess is None:
        raise KstError(
            "Say how likely a blind guess is to be right: `options=4` for four choices, "
            '`options="open"` for open answers, or `guess=0.2` for a rate.'
        )
    if options is not None and guess is not None:
        raise KstError("Give `options=` or `guess=`, not both.")


def guessing_rate(options: object = None, guess: object = None) -> float:
    """One over the number of options, and zero for open answers, which are "open" or 0.

    >>> guessing_rate(4), guessing_rate("open"), guessing_rate(guess=0.3)
    (0.25, 0.0, 0.3)
    """
    check_stated(options, guess)
    if options is None:
        return proportion(guess, "The guessing rate", most=MAX_GUESS)
    if options == 0 or (isinstance(options, str) and options.casefold() == "open"):
        return 0.0
    if isinstance(options, Real) and float(options) >= 2 and float(options).is_integer():
        return 1 / float(options)
    raise KstError(
        f"The number of options must be a whole number from 2 up, or 'open', not {options!r}."
    )
