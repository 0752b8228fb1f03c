"""Choosing the instance of a question that a student is shown."""

import hashlib
import zlib

from engine.classroom.editions import Edition
from engine.log.questions import Question, instances_met
from engine.log.store import Log
from kst.errors import KstError

_DRAWS = 40  # to find an instance that the student has not met
_REMEMBERED = 500  # questions


def with_instance(log: Log, edition: Edition, question: Question, secret: int) -> Question:
    """Give it an instance that is new to the student or, failing that, was met longest ago."""
    met = instances_met(log, question, _REMEMBERED)
    drawn = []
    for draw in range(_DRAWS):
        digest = hashlib.sha256(f"{secret}/{question.number}/{draw}".encode()).digest()
        seed = int.from_bytes(digest[:7])
        try:
            instance = edition.instance(question.item, seed)
        except KstError:  # an author's rare division by zero must not stop a student
            continue
        shown = [instance.prompt.html, *sorted(choice.html for choice in instance.choices)]
        fingerprint = zlib.crc32("\n".join(shown).encode())
        drawn.append((met.get(fingerprint, 0), seed, fingerprint))
        if fingerprint not in met:
            break
    _, seed, fingerprint = min(drawn, default=(0, 0, 0))  # `publish` has tried the seed 0
    return question._replace(seed=seed, fingerprint=fingerprint)
