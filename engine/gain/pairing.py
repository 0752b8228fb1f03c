"""Two tests side by side: students matched by id, questions by name, and all else accounted for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.gain.lookups import matched
from engine.gain.scores import BLANK, LeftOut, Rules, Scores
from kst.bits import Bools
from kst.errors import KstError, quoted, suggestion
from kst.formats.table import keyword

BY_POSITION = "position"


@dataclass(frozen=True)
class Pairs:
    students: list[str]
    questions: list[str]  # as the pre-test names them
    post_questions: list[str]
    types: Bools  # [student, question, learning type]; all False where an answer is missing
    left_out: list[LeftOut]
    missing: int  # pairs that lack an answer
    partial: int  # answers with some of the marks
    blank: tuple[int, int]  # answers left blank or given as "I don't know", before and after


def pair(pre: Scores, post: Scores, rules: Rules, names: Mapping[str, str] | str | None) -> Pairs:
    """`names` leads from the pre-test's questions to the post-test's, where they differ."""
    partners = _partners(pre.questions, post.questions, names)
    later = set(post.students)
    students = [student for student in pre.students if student in later]
    if not students:
        raise KstError(
            f"No student took both tests. The pre-test has {quoted(pre.students, 3) or 'nobody'}; "
            f"the post-test has {quoted(post.students, 3) or 'nobody'}. If the ids are in another "
            "column, name it with --student."
        )
    before, after = (
        test.marks[np.ix_(_positions(students, test.students), _positions(asked, test.questions))]
        for test, asked in ((pre, list(partners)), (post, list(partners.values())))
    )
    is_paired = ~np.isnan(before) & ~np.isnan(after)
    if not is_paired.any():
        raise KstError("No student has an answer to the same question on both tests.")
    left_out = [
        *_left_out(pre, "pre-test", post, set(partners), students),
        *_left_out(post, "post-test", pre, set(partners.values()), students),
    ]
    rows, columns = is_paired.sum(axis=1) > 0, is_paired.sum(axis=0) > 0
    for student in _chosen(students, ~rows):
        left_out.append(LeftOut("student", student, "no question was answered on both tests"))
    for question in _chosen(list(partners), ~columns):
        left_out.append(LeftOut("question", question, "nobody answered it on both tests"))
    kept = np.ix_(rows, columns)
    before, after, is_paired = before[kept], after[kept], is_paired[kept]
    was, now = (marks >= rules.credit - 1e-9 for marks in (before, after))
    types = np.stack([~was & now, was & ~now, was & now, ~was & ~now], axis=-1)
    return Pairs(
        _chosen(students, rows),
        _chosen(list(partners), columns),
        _chosen(list(partners.values()), columns),
        types & is_paired[..., None],
        list(dict.fromkeys(left_out)),
        missing=int((~is_paired).sum()),
        partial=sum(int((is_paired & (m > 0) & (m < 1 - 1e-9)).sum()) for m in (before, after)),
        blank=(int((before[is_paired] == BLANK).sum()), int((after[is_paired] == BLANK).sum())),
    )


def _partners(
    pre: list[str], post: list[str], names: Mapping[str, str] | str | None
) -> dict[str, str]:
    if isinstance(names, str):
        if len(pre) != len(post):
            raise KstError(
                f"The pre-test has {len(pre)} questions and the post-test {len(post)}, so they "
                "cannot be matched by position. Give --map FILE."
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
            f"{quoted(post, 3)}. If they come in the same order, add --by-position. Otherwise "
            "give --map FILE, a table with the columns 'pre' and 'post'."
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
    test: Scores, title: str, other: Scores, questions: set[str], students: list[str]
) -> Iterator[LeftOut]:
    """Someone without a usable attempt is listed once, as a student, with that as the reason."""
    present, paired = set(test.students), set(students)
    for entry in test.left_out:
        is_gone = entry.kind == "attempt" and entry.name not in present
        yield LeftOut("student" if is_gone else entry.kind, entry.name, f"{title}: {entry.reason}")
    explained = {entry.name for entry in other.left_out if entry.kind != "row"}
    # A spreadsheet drops leading zeros, and people type addresses in either case.
    alike = {_loosely(name): name for name in other.students if name not in paired}
    for name in test.students:
        if name not in paired and name not in explained:
            twin = alike.get(_loosely(name))
            hint = f" (the other has {twin!r}; is that the same student?)" if twin else ""
            yield LeftOut("student", name, f"only on the {title}{hint}")
    for name in test.questions:
        if name not in questions and name not in explained:
            yield LeftOut("question", name, f"only on the {title}")


def _loosely(name: str) -> str:
    return keyword(name).lstrip("0")


def _positions(names: Sequence[str], among: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(among)}
    return [position[name] for name in names]


def _chosen(names: Sequence[str], kept: Bools) -> list[str]:
    return [name for name, keep in zip(names, kept, strict=True) if keep]
