"""Two tests side by side: students matched by id, questions by name, and all else accounted for."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from engine.analysis.gain.attempts import Attempt
from kst.bits import Bools, Ints
from kst.errors import KstError, quoted, suggestion
from kst.reading import LeftOut
from kst.response_reader.lookups import matched
from kst.responses import Responses, Student
from kst.spelling import alike
from kst.tables.table import keyword

BY_POSITION = "position"


@dataclass(frozen=True)
class MatchedTests:
    students: list[str]
    questions: list[str]  # as the pre-test names them
    post_questions: list[str]
    types: Bools  # [student, question, learning type]; all False where an answer is missing
    left_out: list[LeftOut]
    missing: int  # pairs that lack an answer
    partial: int  # answers with some of the marks
    blank: tuple[int, int]  # answers left blank or given as "I don't know", before and after


def match_tests(pre: Attempt, post: Attempt, names: Mapping[str, str] | str | None) -> MatchedTests:
    """`names` leads from the pre-test's questions to the post-test's, where they differ."""
    tests = first, second = pre.responses, post.responses
    partners = _partners(list(first.items), list(second.items), names)
    if not (same := _same_students(first, second)):
        raise KstError(
            f"No student took both tests. The pre-test has {quoted(first.people, 3) or 'nobody'}; "
            f"the post-test has {quoted(second.people, 3) or 'nobody'}. If the ids are in another "
            "column, name it with `student=`."
        )
    people, asked = np.array(list(same.items())).T, (list(partners), list(partners.values()))

    def on_both(flag: Callable[[Attempt], Any]) -> Bools:
        """[test, student, question]."""
        own = zip(
            (pre, post), people, map(_positions, asked, (t.items for t in tests)), strict=True
        )
        return np.array([test.table(flag(test), rows, columns) for test, rows, columns in own])

    is_paired = np.logical_and(*on_both(lambda _: True))
    if not is_paired.any():
        raise KstError("No student has an answer to the same question on both tests.")
    left_out = [
        *_left_out(pre, "pre-test", post, set(asked[0]), people),
        *_left_out(post, "post-test", pre, set(asked[1]), people[::-1]),
    ]
    students = [first.people[person] for person in same]
    rows, columns = is_paired.sum(axis=1) > 0, is_paired.sum(axis=0) > 0
    for student in compress(students, ~rows):
        left_out.append(LeftOut("student", student, "no question was answered on both tests"))
    for question in compress(partners, ~columns):
        left_out.append(LeftOut("question", question, "nobody answered it on both tests"))
    was, now = on_both(lambda test: test.responses.correct)
    types = np.stack([~was & now, was & ~now, was & now, ~was & ~now], axis=-1)
    blank = (on_both(lambda test: test.is_blank) & is_paired).sum(axis=(1, 2))
    kept = np.ix_(rows, columns)
    return MatchedTests(
        list(compress(students, rows)),
        list(compress(asked[0], columns)),
        list(compress(asked[1], columns)),
        (types & is_paired[..., None])[kept],
        list(dict.fromkeys(left_out)),
        missing=int((~is_paired[kept]).sum()),
        partial=int((on_both(lambda test: test.is_partial) & is_paired).sum()),
        blank=(int(blank[0]), int(blank[1])),
    )


def _same_students(pre: Responses, post: Responses) -> dict[int, int]:
    """By id and class, then by id alone. A table without ids is matched by the other's names."""
    forms: list[Callable[[Student], Hashable]] = [lambda s: (s.id, s.cohort), lambda s: s.id]
    if any(s.name for s in pre.students) != any(s.name for s in post.students):
        forms.append(lambda student: student.name or student.id)
    same: dict[Student, Student] = {}
    for form in forms:
        taken = set(same.values())
        free = [student for student in post.students if student not in taken]
        same |= alike([student for student in pre.students if student not in same], free, form)
    later = {student: person for person, student in enumerate(post.students)}
    return {person: later[same[own]] for person, own in enumerate(pre.students) if own in same}


def _partners(
    pre: list[str], post: list[str], names: Mapping[str, str] | str | None
) -> dict[str, str]:
    if isinstance(names, str):
        if len(pre) != len(post):
            raise KstError(
                f"The pre-test has {len(pre)} questions and the post-test {len(post)}, so they "
                "cannot be matched by position. Give `question_map=`."
            )
        return dict(zip(pre, post, strict=True))
    names = names or {}
    firsts = _resolved(list(names), pre, "pre-test")
    mapped = dict(zip(firsts, _resolved(list(names.values()), post, "post-test"), strict=True))
    if len(taken := set(mapped.values())) < len(mapped):
        raise KstError("The map leads two questions to the same one on the post-test.")
    found = mapped | matched(
        [q for q in pre if q not in mapped], [q for q in post if q not in taken]
    )
    if not found:
        raise KstError(
            f"No question has the same name on both tests: {quoted(pre, 3)} against "
            f"{quoted(post, 3)}. If they come in the same order, add `by_position=True`. Otherwise "
            "give `question_map=`, a table with the columns 'pre' and 'post'."
        )
    return {question: found[question] for question in pre if question in found}


def _resolved(names: list[str], questions: list[str], test: str) -> list[str]:
    found = matched(list(dict.fromkeys(names)), questions, numbers=True)
    for name in (name for name in names if name not in found):
        raise KstError(
            f"The map has {name!r}, which the {test} lacks.{suggestion(name, questions)}"
        )
    return [found[name] for name in names]


def _left_out(
    test: Attempt, title: str, other: Attempt, questions: set[str], paired: Ints
) -> Iterator[LeftOut]:
    """Someone without a usable attempt is listed once, as a student, with that as the reason."""
    present = set(test.responses.people)
    for entry in test.left_out:
        is_gone = entry.kind == "attempt" and entry.name not in present
        yield LeftOut("student" if is_gone else entry.kind, entry.name, f"{title}: {entry.reason}")
    explained = {entry.name for entry in other.left_out if entry.kind != "row"}
    ours, theirs = (
        np.delete(np.array(own.responses.people, object), people)
        for own, people in zip((test, other), paired, strict=True)
    )
    # A spreadsheet drops leading zeros, and people type addresses in either case.
    twins = {_loosely(name): name for name in theirs}
    for name in (name for name in ours if name not in explained):
        twin = twins.get(_loosely(name))
        hint = f" (the other has {twin!r}; is that the same student?)" if twin else ""
        yield LeftOut("student", name, f"only on the {title}{hint}")
    for name in test.responses.items:
        if name not in questions and name not in explained:
            yield LeftOut("question", name, f"only on the {title}")


def _loosely(name: str) -> str:
    return keyword(name).lstrip("0")


def _positions(names: Sequence[str], among: Sequence[str]) -> Ints:
    position = {name: index for index, name in enumerate(among)}
    return np.array([position[name] for name in names])
