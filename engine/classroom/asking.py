"""The next question of an assessment or a walk, and the instance of it that is shown."""

import hashlib
import zlib
from collections.abc import Callable, Iterator

from engine.assessment import Assessment
from engine.classroom.editions import Edition
from engine.log.questions import Question, instances_met
from engine.log.replay import seed_of
from engine.practice.walk import Walk
from kst.errors import KstError

_DRAWS = 40  # to find an instance that the student has not met
_REMEMBERED = 500  # questions


Chooser = Callable[[list[str]], str | None]  # gives the most telling of some questions


def in_assessment(
    edition: Edition, after: Question, own: Assessment, is_own: bool
) -> Question | None:
    """`edition` is the one that the assessment began with."""
    if (item := own.next_item()) is None:
        return None
    goal = own.settings.max_questions + (own.extra_item is not None)
    place = None, after.run, item, own.is_asking_extra, len(own.trials), goal
    question = Question(after.student, after.number + 1, after.assessment, *place)
    if is_own:
        return question
    choose = own.next_question if own.model.questions.of_item(item) else None
    return _with_instance(edition, question, own.seed, choose)


def in_walk(edition: Edition, after: Question, walk: Walk, is_own: bool) -> Question | None:
    if walk.outcome:
        return None
    place = after.walk, edition.run.id, walk.item, False, walk.score, walk.target
    question = Question(after.student, after.number + 1, after.assessment, *place)
    if is_own:
        return question
    return _with_instance(edition, question, seed_of(edition.log, after.assessment))


def _with_instance(
    edition: Edition, question: Question, secret: int, choose: Chooser | None = None
) -> Question:
    """Give it an instance that is new to the student or, failing that, was met longest ago."""
    met = instances_met(edition.log, question, _REMEMBERED)
    digests = (hashlib.sha256(f"{secret}/{question.number}/{n}".encode()) for n in range(_DRAWS))
    seeds: Iterator[int] = (int.from_bytes(digest.digest()[:7]) for digest in digests)
    if choose:
        seeds = _most_telling_first(edition, question.item, seeds, choose)
    drawn = []
    for seed in seeds:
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


def _most_telling_first(
    edition: Edition, item: str, seeds: Iterator[int], choose: Chooser
) -> Iterator[int]:
    """A seed picks its question, so of a large pool only those that were drawn compete."""
    by_name: dict[str, list[int]] = {}
    for seed in seeds:
        by_name.setdefault(edition.question_name(item, seed), []).append(seed)
    while name := choose(list(by_name)):
        yield from by_name.pop(name)
