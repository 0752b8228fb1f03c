"""Each student's account under today's course. The log keeps it, and can rebuild it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

from engine.classroom.signs import Signs, Summary
from engine.log import courses, timeline, traces
from engine.log.errors import StorageError
from engine.log.store import Log, Run
from engine.log.timeline import UNTIMED, Attempt, Event, Sitting, Step
from engine.log.traces import Key, Standing
from engine.practice.account import Account
from kst.errors import KstError
from kst.models.model import Model
from kst.models.outline import Grade
from kst.models.tracing.recursion import DAY
from kst.models.tracing.trace import Trace

_MOST_WHILE_LOCKED = 250  # answers


class Ledger:
    """An account as it takes a log's events, one after another."""

    def __init__(self, model: Model, grade: Grade | None) -> None:
        self._model = model
        self.latest = UNTIMED
        self.has_answers = self._was_assessed = False
        self._signs = Signs()
        self._start(grade)

    def _start(self, grade: Grade | None) -> None:
        self._grade = grade
        self.account = Account(_for_grade(self._model, grade).trace())
        self._signs.start_afresh()

    def take(self, event: Event, name_of: Callable[[str], str | None]) -> None:
        """`name_of` gives an item's name in the model, or None where the model lacks it."""
        if isinstance(event, Sitting) and not event.is_finished:
            return
        self.latest = event.time
        when = None if event.time == UNTIMED else event.time
        if isinstance(event, Sitting):
            self._take_sitting(event, when, name_of)
            return
        if item := name_of(event.item):
            self.has_answers = True
            self._signs.expect(self.account.trace.predict(item, event.question, when), event.answer)
            if isinstance(event, Attempt):
                self._signs.practise(item, event.answer, when)
                self.account.practice(item, event.answer, event.question, when)
            else:
                if event.is_first:
                    self.account.begin_walk(item)
                self.account.take_step(item, event.answer, event.question, when)
                if event.outcome:
                    self.account.end_walk(item, event.outcome)
                    self._signs.end_walk(item, event.outcome, when)
        if isinstance(event, Step) and event.state is not None:
            self.account.decide(event.state)

    def _take_sitting(
        self, sitting: Sitting, when: float | None, name_of: Callable[[str], str | None]
    ) -> None:
        answers = [
            (item, own.answer, own.question)
            for own in sitting.answers
            if (item := name_of(own.item)) and (sitting.counts_extra or not own.extra)
        ]
        is_full_and_live = sitting.is_full and sitting.state is not None
        if not (answers or is_full_and_live):
            return
        # The first one adds to what came from elsewhere. A later full one starts from nothing.
        if is_full_and_live and (self._was_assessed or not self.has_answers):
            before = self.account.state if self._was_assessed else None
            self._start(sitting.grade)
            if before is not None:
                self.account.decide(before)  # only so that the change can be told
        self._signs.expect_sitting(self.account.trace, answers, when)
        self.account.take_sitting(answers, when, sitting.state)
        self.has_answers = True
        self._was_assessed |= sitting.state is not None

    @property
    def standing(self) -> Standing | None:
        if not self.has_answers:
            return None
        own = self.account.copy()
        own.advance(None)  # which works the state out once for all three
        return Standing(own.state, frozenset(own.learnable), frozenset(own.offered))

    def stored(self) -> tuple[dict[str, Any], bytes]:
        notes = {
            "grade": self._grade,
            "latest": None if self.latest == UNTIMED else self.latest,
            "has_answers": self.has_answers,
            "was_assessed": self._was_assessed,
        }
        notes |= self._signs.notes(self.account)
        return notes | self.account.notes(), self.account.trace.to_bytes()

    @classmethod
    def from_stored(cls, model: Model, notes: dict[str, Any], trace: bytes) -> Self:
        own = cls.__new__(cls)
        own._model, own._grade = model, notes["grade"]
        own.latest = UNTIMED if notes["latest"] is None else notes["latest"]
        own.has_answers, own._was_assessed = notes["has_answers"], notes["was_assessed"]
        own.account = Account(Trace.from_bytes(_for_grade(model, own._grade), trace))
        own.account.restore(notes)
        own._signs = Signs.from_notes(notes, model.structure.items)
        return own


def _for_grade(model: Model, grade: Grade | None) -> Model:
    with suppress(KstError):  # an edited course may have no place for it
        return model if grade is None else model.for_grade(grade)
    return model


class Accounts:
    """Those of all students, under one run's model. `grade_of` gives a student's class's grade."""

    def __init__(self, log: Log, run: Run, grade_of: Callable[[int], str | None]) -> None:
        self._log, self._run, self._grade_of = log, run, grade_of

    def _key(self, student: int) -> Key:
        return Key(student, self._run, self._grade_of(student))

    def _is_stale(self, key: Key) -> bool:
        return not traces.is_stored(self._log, key) and timeline.has_events(self._log, key.student)

    def standing(self, student: int) -> Standing | None:
        """None until an answer bears on the course."""
        key = self._key(student)
        return (
            self._rebuild(key).standing if self._is_stale(key) else traces.standing(self._log, key)
        )

    def summary(self, student: int) -> Summary:
        """Of a student who has a standing."""
        key = self._key(student)
        notes = traces.notes(self._log, key) or self._rebuild(key).stored()[0]
        return Summary(notes, self._run.item_ids)

    def today(self, student: int) -> Account:
        """After the whole days since the last answer, so that asking twice gives the same."""
        key = self._key(student)
        ledger = self._load(key) or self._rebuild(key)
        days = (self._log.clock() - ledger.latest) // DAY if ledger.latest > UNTIMED else 0
        ledger.account.advance(ledger.latest + days * DAY if days > 0 else None)
        return ledger.account

    def add(self, student: int, events: Sequence[Event]) -> None:
        """Take events that were just logged, in the same transaction.

        Where one comes late, or they are many, the account is left to be rebuilt at its next use.
        """
        if not events:
            return
        key, first = self._key(student), events[0]
        # Until its end a walk leaves the state as it is, so its steps can wait.
        if isinstance(first, Step) and not first.outcome and traces.is_stored(self._log, key):
            traces.put_off(self._log, student, first)
            return
        ledger = self._load(key) if len(events) <= _MOST_WHILE_LOCKED else None
        # At one and the same time, practice comes last.
        if ledger and (
            first.time > ledger.latest
            or (first.time == ledger.latest and isinstance(first, Attempt))
        ):
            self._save(key, self._after(ledger, events))
        elif timeline.count(self._log, self._runs(), student) <= _MOST_WHILE_LOCKED:
            self._rebuild(key)
        else:
            traces.drop(self._log, student)

    def prepare_step(self, student: int, step: Step) -> Callable[[], None]:
        """Gives `add` for a step. A walk's end is worked out now, before the lock is taken."""
        key = self._key(student)
        ledger = self._load(key) if step.outcome else None
        if ledger is None or step.time <= ledger.latest:
            return partial(self.add, student, [step])
        before, ledger = traces.notes(self._log, key), self._after(ledger, [step])
        row = ledger.standing, *ledger.stored()

        def save() -> None:
            if traces.notes(self._log, key) == before:
                traces.save(self._log, key, *row)
            else:  # other work came in between
                self.add(student, [step])

        return save

    def backlog(self, students: Iterable[int]) -> int:
        """How many answers `catch_up` would have to go through."""
        stale = [id for id in students if self._is_stale(self._key(id))]
        return sum(timeline.count(self._log, self._runs(), id) for id in stale)

    def catch_up(self, students: Iterable[int]) -> None:
        for student in students:
            if self._is_stale(key := self._key(student)):
                self._rebuild(key)

    def _runs(self) -> list[int]:
        return timeline.real_runs(self._log, self._run.course)

    def _load(self, key: Key) -> Ledger | None:
        """None unless the stored one can go on."""
        with self._log.reading():
            stored = traces.load(self._log, key)
            steps = traces.waiting_steps(self._log, key.student)
        with suppress(KstError):  # another release wrote it, or it is damaged
            if stored:
                ledger = Ledger.from_stored(self._log.model(self._run), *stored)
                times = [ledger.latest, *(step.time for step in steps)]
                if all(before < after for before, after in pairwise(times)):
                    for step in steps:
                        ledger.take(step, self._names.get)
                    return ledger
        return None

    def _save(self, key: Key, ledger: Ledger) -> None:
        traces.save(self._log, key, ledger.standing, *ledger.stored())

    def _rebuild(self, key: Key) -> Ledger:
        """The work is done before the write lock is taken, and kept if no answer came meanwhile."""
        log = self._log
        with log.reading():
            events = timeline.events(log, key.student, self._runs())
        grade = key.grade or self._run.settings.get("grade")
        ledger = self._after(Ledger(log.model(self._run), grade), events)
        # Inside a reading, the lock may not be had. It is only a cache, so the next use saves it.
        with suppress(StorageError), log.writing():
            if events and timeline.events(log, key.student, self._runs()) == events:
                self._save(key, ledger)
        return ledger

    def _after(self, ledger: Ledger, events: Iterable[Event]) -> Ledger:
        for event in events:
            ledger.take(event, self._names.get)
        ledger.account.trace  # noqa: B018 - it catches up now, while no lock is held
        return ledger

    @cached_property
    def _names(self) -> dict[str, str]:
        return courses.names_today(self._log, self._run)
