"""A simulated class that works through a real `Classroom`, over weeks of simulated time."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from engine.classroom.room import Classroom
from engine.log import roster
from engine.log.roster import Kind
from engine.simulation.habits import Habits
from engine.simulation.population import Population
from engine.simulation.student import SimulatedStudent
from kst.answers import Answer
from kst.bits import Bools
from kst.errors import KstError
from kst.models.tracing.recursion import DAY
from kst.structures.structure import State

Role = Literal["ordinary", "weak", "stuck", "idle", "guessing"]

PLANTED: Mapping[Role, int] = {"weak": 2, "stuck": 1, "idle": 1, "guessing": 1}
CLASS_NAME = "Simulated class"

_POOL = 400  # students of the population, from whose middle the class is drawn
_WEAK = 0.03, 0.3  # what a weak student knows, as a share of the class's median
_GUESSED = 0.35, 0.55  # a guessing student's chance of a right answer, whatever the topic
_IDLE_FROM = 2  # school days
_ABSENT = 0.07
_SECONDS = 15, 60  # for an answer
_OFFERED = 3  # a student picks among the first few topics
_MONDAY = 4  # the day of 1970 that was the first
_MORNING = 9 * 3_600


@dataclass(eq=False)
class Member:
    """A student of a simulated class. `history` has the true state after each change."""

    id: int
    role: Role
    student: SimulatedStudent
    learning: float
    history: list[tuple[float, State]] = field(default_factory=list)
    guessed: float | None = None
    obstacle: str | None = None  # the topic that a stuck student cannot learn

    def truth(self, time: float = np.inf) -> State:
        """What the student could truly do at a time, by default the latest."""
        return next((own for at, own in reversed(self.history) if at <= time), self.history[0][1])


class SimulatedClass:
    """Enrols its students, and takes over the clock of the room's log.

    They come from the middle `spread` of a `population`, since a class is of one age. Before each
    answer in a walk, one who is truly ready learns the topic with a chance of about `learning`.
    After each school day, each high point of a state is lost with the chance `forgetting`.

    Some are `planted`. A weak one knows under a third of the class's median. A stuck one comes back
    each day to a topic that they cannot learn. An idle one stops after two days. A guessing one is
    right about every other time, whatever the topic, and learns nothing.

    Work begins on the Monday at or before `start`. With `own_questions`, none are drawn: quicker.
    """

    def __init__(
        self,
        room: Classroom,
        students: int = 28,
        seed: int = 0,
        *,
        cohort: str = CLASS_NAME,
        population: str = "grades",
        spread: float = 0.4,
        habits: Habits | None = None,
        planted: Mapping[Role, int] = PLANTED,
        learning: float = 0.5,
        forgetting: float = 0.0,
        start: float | None = None,
        own_questions: bool = False,
    ) -> None:
        roles = [role for role, count in planted.items() for _ in range(count)]
        if len(roles) > students:
            raise KstError(f"A class of {students} has no room for {len(roles)} planted students.")
        self.room, self.cohort, self.school_days = room, cohort, 0
        self._forgetting, self._own_questions = forgetting, own_questions
        self._random = rng = random.Random(seed)
        day = (room.log.clock() if start is None else start) // DAY
        self.time = self._morning = (day - (day - _MONDAY) % 7) * DAY + _MORNING
        room.log.clock = lambda: self.time
        model = room.log.model(room.course.run)
        self._structure = model.structure
        people = Population(model, seed, population, guess=model.guess, habits=habits)
        drawn = _from_the_middle(people, students, spread, seed)
        median = float(np.median([state.sum() for _, state in drawn]))
        roles += ["ordinary"] * (students - len(roles))
        rng.shuffle(roles)
        names = [f"Student {n:0{len(str(students))}}" for n in range(1, students + 1)]
        self.members: list[Member] = []
        for own, role, (of_class, state) in zip(
            roster.enrol(room.log, names, cohort), roles, drawn, strict=True
        ):
            student = SimulatedStudent(people, of_class, state, rng.getrandbits(32))
            member = Member(own.id, role, student, min(learning * rng.lognormvariate(0, 0.25), 1))
            if role == "weak":
                student.forget_down_to(round(rng.uniform(*_WEAK) * median))
            if role == "guessing":
                member.guessed, member.learning = rng.uniform(*_GUESSED), 0
            self._note_truth(member)
            self.members.append(member)

    def assess(self, kind: Kind | None = None, **settings: Any) -> None:
        """A school day on which all who work take their first assessment, or a progress check."""
        with self.room.log.writing():
            for member in self._working():
                self.time, seed = self._morning, self._random.getrandbits(32)
                self.room.begin_assessment(
                    member.id, kind, self._own_questions, seed=seed, **settings
                )
                self._answer_all(member)
        self._end_day()

    def work(self, days: int = 1, walks: int = 2, check_every: int | None = None) -> None:
        """School days of about so many `walks` each. Every so many days has a progress check."""
        for _ in range(days):
            if check_every and self.school_days % check_every == check_every - 1:
                self.assess("progress")
                continue
            with self.room.log.writing():
                for member in self._working():
                    self.time = self._morning
                    if self._random.random() >= _ABSENT:
                        self._lesson(member, self._random.randint(max(walks - 1, 1), walks + 1))
            self._end_day()

    def is_truly_ready(self, member: Member, item: str) -> bool:
        """Whether the student lacks the item now, and has all that it needs."""
        return member.student.is_ready(self._structure.domain.position(item))

    def _working(self) -> list[Member]:
        has_stopped = self.school_days >= _IDLE_FROM
        return [own for own in self.members if not (own.role == "idle" and has_stopped)]

    def _lesson(self, member: Member, walks: int) -> None:
        for walk in range(walks):
            account = self.room.accounts.today(member.id)
            choices, back = account.choices()[:_OFFERED], account.go_back()
            if member.role == "stuck" and not (
                member.obstacle and account.may_start(member.obstacle)
            ):
                ready = (item for item in account.choices() if self.is_truly_ready(member, item))
                member.obstacle = next(ready, None)
            if walk == 0 and member.obstacle:
                choices = [member.obstacle]
            elif back and self._random.random() < 0.5:
                choices = [back.item]
            if choices := choices or account.due_for_review()[:_OFFERED]:
                self.room.begin_walk(member.id, self._random.choice(choices), self._own_questions)
                self._answer_all(member)

    def _answer_all(self, member: Member) -> None:
        question = self.room.work(member.id).question
        while question:
            self.time += self._random.uniform(*_SECONDS)
            given = self._answer(member, question.item, is_taught=bool(question.walk))
            question = self.room.answer(member.id, question.number, given).next

    def _answer(self, member: Member, item: str, is_taught: bool) -> Answer:
        position, draw = self._structure.domain.position(item), self._random.random()
        if member.guessed is not None:
            return draw < member.guessed
        can_learn = is_taught and item != member.obstacle and draw < member.learning
        if can_learn and member.student.is_ready(position):
            member.student.master(position)
            self._note_truth(member)
        return member.student.answer(position)

    def _end_day(self) -> None:
        """The clock is left at the next school day's morning."""
        self.school_days += 1
        self.time = self._morning = self._morning + DAY * (1 if self.school_days % 5 else 3)
        for member in self.members if self._forgetting else ():
            member.student.forget(self._forgetting)
            self._note_truth(member)

    def _note_truth(self, member: Member) -> None:
        known = np.flatnonzero(member.student.mastered)
        member.history.append((self.time, frozenset(self._structure.items[at] for at in known)))


def _from_the_middle(
    people: Population, students: int, spread: float, seed: int
) -> list[tuple[int, Bools]]:
    """Latent classes and states, of students whose states are of middling size."""
    pool = max(_POOL, int(students / spread) + 1)
    classes, states = people.draw([np.random.default_rng([seed, 1, n]) for n in range(pool)])
    ranks = states.sum(axis=1).argsort(kind="stable").argsort()
    middle = np.flatnonzero(abs(ranks - (pool - 1) / 2) <= spread * pool / 2)
    return [(classes[at], states[at]) for at in middle[:students]]
