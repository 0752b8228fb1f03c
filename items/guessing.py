"""How often a student who cannot do a question gets it right, measured from its instances."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from items.bank import Bank
from kst.errors import KstError

# After so many draws, the commonest answer must have come up so often, or none is worth guessing.
_STAGES = (32, 3), (64, 6), (128, 12)


class Guess(NamedTuple):
    """The best chance at a question without reading it. `answer` is None for a blind pick."""

    topic: str
    question: int  # in the topic's pool, counted from 1
    rate: float
    answer: str | None


def best_guesses(bank: Bank) -> list[Guess]:
    """For every question, the better of a blind pick and of giving its commonest answer."""
    return [
        _best_guess(bank, topic, position)
        for topic in bank.items
        for position in range(bank.pool_size(topic))
    ]


def _best_guess(bank: Bank, topic: str, position: int) -> Guess:
    guess = Guess(topic, position + 1, 0.0, None)
    with suppress(KstError):  # `check_course` reports a question that fails
        guess = guess._replace(rate=bank.blind_guess_rate(topic, position))
        answers: list[str] = []
        draws = bank.answers(topic, position)
        for count, least in _STAGES:
            answers += islice(draws, count - len(answers))
            if not answers or _commonest(answers)[1] < least:
                return guess
        if (rate := _rate_of_commonest(answers)) > guess.rate:
            return guess._replace(rate=rate, answer=_commonest(answers)[0])
    return guess


def _commonest(answers: list[str]) -> tuple[str, int]:
    return Counter(answers).most_common(1)[0]


def _rate_of_commonest(answers: list[str]) -> float:
    """The mean of two estimates, of which the first is too high and the second too low.

    They are the commonest answer's share, and the share in each half of the other half's commonest.
    """
    halves = answers[::2], answers[1::2]
    crossed = sum(a.count(_commonest(b)[0]) for a, b in (halves, halves[::-1]))
    return round((_commonest(answers)[1] + crossed) / (2 * len(answers)), 3)
