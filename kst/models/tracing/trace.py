"""What is believed of one student now."""

import copy
import math
import struct
import zlib
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np

from kst.answers import RIGHT, Answer, answer_code, as_answer
from kst.bits import Bools, Floats, Ints, from_matrix
from kst.checks import proportion
from kst.errors import KstError
from kst.inference.belief import log
from kst.inference.lanes import WIDTH
from kst.models.posterior import HALF, Posterior, best_notions
from kst.models.rates import by_item
from kst.models.tracing import form, steps
from kst.models.tracing.advice import Ready, Review, ranked_ready, weakest_prerequisite
from kst.models.tracing.graph import Graph
from kst.models.tracing.prerequisites import g_for, refresh
from kst.models.tracing.progress import in_own_classes, progress_prior
from kst.models.tracing.recursion import (
    DAY,
    IS_MET,
    ROWS,
    TIME,
    TURN,
    Student,
    Tables,
    drift,
    pass_time,
)
from kst.models.tracing.setup import question_key, within_classes
from kst.structures.structure import State

if TYPE_CHECKING:
    from kst.models.model import Model


class _Moment(Protocol):
    def timestamp(self) -> float: ...


Time = float | _Moment | None

_HEADER = struct.Struct("<4sII")  # the layout's name, the model's stamp, and a checksum
_LAYOUT = b"kst1"
_LENIENCE = 0.3  # what a failure has spared stays in the state down to one half less this
_NOTES = _HAS_ANSWERED, _RAISED, _RAISED_FROM, _HAS_JUST_FAILED = range(4)


class _Now(NamedTuple):
    """A student with every gap applied."""

    student: Student
    weights: Floats  # of the classes


class Trace:
    """One student's knowledge over time, in a state whose size does not grow with the answers.

    `model.trace()` gives a new student's. Practice answers, whole assessments and time all update
    it. A time is a `datetime` (in UTC, unless it has a zone) or seconds. One that is missing, or
    earlier than the latest, counts as the latest.

    The trace is a filter over the model's latent classes and states, which is brought back to the
    form of the model's prior after each step. Where the structure is no learning space, that form
    respects only its surmise relation; `state` is still one of the structure's states.

    Examples
    --------
    >>> import kst
    >>> trace = kst.Model(kst.Structure.from_prerequisites([("add", "multiply")])).trace()
    >>> for answer in False, False, True, True, True:
    ...     trace.observe("add", answer, time=0)
    >>> sorted(trace.state), sorted(trace.outer_fringe)
    (['add'], ['multiply'])
    >>> [review.item for review in trace.due_for_review(time=90 * 86_400)]
    ['add']
    """

    def __init__(self, model: "Model") -> None:
        self.model = model
        self._setup = setup = model.tracing
        self._student = Student(*map(np.ndarray.copy, setup.new_student))
        self._recent = form.no_answers(len(model.structure.items))
        self._notes = np.zeros(len(_NOTES))
        self._spared = np.zeros(setup.family.size, np.bool_)
        # By notion, until the next practice answer: what exact inference gave beyond the table.
        self._excess = setup.excess.copy()
        self._now: _Now | None = None  # until the next change
        self._scratch: tuple[Floats, Floats] = (
            np.empty((ROWS, setup.g.shape[1])),
            np.empty(form.FEATURES),
        )

    @classmethod
    def from_probabilities(cls, model: "Model", probabilities: Mapping[str, float]) -> Self:
        """The trace of a student of whom only each item's probability of mastery is known.

        Parameters
        ----------
        model : Model
        probabilities : mapping of str to float
            Items that are left out start as they do for everybody.

        Returns
        -------
        Trace
        """
        given = by_item(model.structure.domain, probabilities, np.nan, "the probabilities")[0]
        if np.any((given < 0) | (given > 1)):
            raise KstError("A student's start must hold probabilities.")
        trace, notion_of = cls(model), model.structure.notion_of
        given = np.where(np.isnan(given), trace._mastery()[notion_of], given)
        wanted = np.bincount(notion_of, given) / np.bincount(notion_of)
        g = g_for(trace._setup.graph, np.repeat(wanted[:, None], WIDTH, axis=1))
        trace._restart(g[:, :1], wanted)
        return trace

    def __repr__(self) -> str:
        return f"<Trace: {len(self.state)} of {len(self.model.structure.items)} items mastered>"

    def predict(self, item: str, question: str | None = None, time: Time = None) -> float:
        """The probability that the next answer is right, if it is to this item.

        Parameters
        ----------
        item : str
        question : str, optional
            One that the model does not know is taken as an average one.
        time : datetime or float, optional
            When it would be asked. The trace does not change.

        Returns
        -------
        float
        """
        return steps.predict(*self._parts(self._setup.graph), *self._asked(item, question, time))

    def observe(
        self, item: str, answer: Answer, question: str | None = None, time: Time = None
    ) -> None:
        """Take a practice answer, with the forgetting before it and the learning that it brings.

        A right answer never lowers its item's probability. A wrong one takes from the state only
        the item, what it needs and what needs it.

        Parameters
        ----------
        item : str
        answer : bool or DONT_KNOW
        question : str, optional
        time : datetime or float, optional
        """
        asked, code = self._asked(item, question, time), answer_code(as_answer(answer))
        notes, notion = self._notes, self._setup.tables.notion_of.item(asked[0])
        if code == RIGHT:
            notes[_RAISED], notes[_RAISED_FROM] = notion, self._mastery_of(notion)
            if self._has_rested():
                self._spared.fill(False)
        else:
            self._spared = self._best_notions() & self._setup.relatives(notion)[1]
            notes[_RAISED_FROM] = 0
        steps.observe(*self._parts(self._setup.graph_for(notion)), *asked, code)
        notes[_HAS_ANSWERED], notes[_HAS_JUST_FAILED], self._now = True, code != RIGHT, None
        self._excess.fill(0)

    def teach(self, item: str, chance: float) -> None:
        """Take a lesson on an item. It says nothing of the items that build on it.

        Parameters
        ----------
        item : str
        chance : float
            That a student who is ready for the item learns it.
        """
        notion = self._setup.tables.notion_of.item(self.model.structure.domain.position(item))
        steps.teach(self._setup.graph, self._student, notion, proportion(chance, "chance"))
        self._now = None

    def assess(self, answers: Iterable[tuple[Any, ...]], time: Time = None) -> None:
        """Take a whole assessment, in which nobody learns, by exact inference.

        The probabilities become those of an assessment that started from this trace at that time.

        Parameters
        ----------
        answers : iterable of (item, answer) or (item, answer, question)
        time : datetime or float, optional
            When it began.
        """
        model, setup, later = self.model, self._setup, self._at(time)
        prior, own = model, np.arange(setup.classes)
        if self.has_answers:
            prior, own = progress_prior(model, *later._drifted())
        posterior = Posterior(prior)
        for row in answers:
            if isinstance(row, str) or len(row) not in (2, 3):
                raise KstError(f"Expected (item, answer) or (item, answer, question), not {row!r}.")
            item, answer, question = row[0], row[1], row[2] if len(row) == 3 else None
            position = model.structure.domain.position(item)
            posterior.observe(
                position, as_answer(answer), model.questions.shifts_of(item, question)
            )
        belief, weights = posterior.belief, self._weights()[: setup.classes]
        classes = belief.class_probabilities()
        leaves = in_own_classes(within_classes(belief) * classes[:, None], own, weights)
        weights = in_own_classes(classes, own, weights).clip(1e-200)
        g = setup.nearest_g(leaves / weights[:, None], prior.family is setup.family)
        pass_time(self._student.clocks, _seconds(time))
        own_classes = slice(setup.classes)
        evidence = log(weights) - setup.tables.log_weights[own_classes]
        self._student.evidence[own_classes] = evidence.clip(max=500)
        self._restart(g, belief.probabilities())

    def advance(self, time: Time) -> None:
        """Let time pass. Doing so in one step or in many comes to the same.

        Parameters
        ----------
        time : datetime or float
            The present.
        """
        seconds = _seconds(time)
        if self.has_answers:  # a new student's clock starts with an answer
            pass_time(self._student.clocks, seconds)
            self._now = None

    @property
    def has_answers(self) -> bool:
        """Whether anything is known of the student."""
        return bool(self._notes[_HAS_ANSWERED])

    @property
    def time(self) -> float | None:
        """The latest time that the trace was given, in seconds."""
        now: float = self._student.clocks.item(-2, TIME)
        return None if math.isnan(now) else now

    @property
    def probabilities(self) -> dict[str, float]:
        """Each item's probability of being mastered."""
        return self.model.by_name(self._mastery()[self.model.structure.notion_of])

    @property
    def state(self) -> State:
        """The state with the fewest misclassified items to be expected, but see `observe`."""
        return self.model.structure.named(self._state_bits())

    @property
    def outer_fringe(self) -> State:
        """The items that can be added to the state."""
        structure = self.model.structure
        return structure.named(structure.family.outer_fringe(self._state_bits()))

    def ready(self, state: Iterable[str] | None = None) -> list[Ready]:
        """The items to learn next, the best first.

        They are those of the outer fringe or, if that is empty, of the smallest sets that lead on.
        An item is better the likelier the student is to master it, and the more it opens.

        Parameters
        ----------
        state : iterable of str, optional
            To rank from another state than the trace's own.

        Returns
        -------
        list of (item, success, opens, leads_to)
        """
        structure, (student, weights) = self.model.structure, self._drifted()
        g, mastered = student.g[structure.notion_of], student.mastered[structure.notion_of]
        success = (mastered / g * (1 - (1 - g) * self._setup.unlearned)) @ weights
        bits = self._state_bits() if state is None else structure.state_mask(state)
        return ranked_ready(structure, bits, success, self._setup.leads_to)

    def due_for_review(self, time: Time = None, retention: float = 0.9) -> list[Review]:
        """The items that were mastered and may since have been forgotten, the least sure first.

        Parameters
        ----------
        time : datetime or float, optional
            When to look. The trace does not change.
        retention : float
            An item is due when forgetting has left less than this share of its probability.

        Returns
        -------
        list of (item, mastery, retention)
        """
        later, structure = self._at(time), self.model.structure
        before, now = self._student.mastered @ self._weights() + self._excess, later._mastery()
        is_due = (before > HALF) & (now < proportion(retention, "retention") * before)
        is_due &= self._student.clocks[:-2, IS_MET] > 0
        due = np.flatnonzero(is_due)[now[is_due].argsort(kind="stable")]
        rows = zip(due.tolist(), now[due].tolist(), (now[due] / before[due]).tolist(), strict=True)
        return [Review(item, *own) for notion, *own in rows for item in structure.notions[notion]]

    def likely_missing(self, item: str) -> str | None:
        """The prerequisite of an item that is most likely to be missing, or None if it has none.

        Among alternatives, it is the weakest part of the way that the student most likely has.

        Parameters
        ----------
        item : str

        Returns
        -------
        str or None
        """
        structure = self.model.structure
        notion = structure.notion_position(item)
        return weakest_prerequisite(structure, notion, self._mastery())

    def progress_model(self) -> "Model":
        """The model whose prior is this student, and allows for changes that were not seen."""
        return (
            progress_prior(self.model, *self._drifted()).model if self.has_answers else self.model
        )

    def copy(self) -> Self:
        """One that takes further answers without changing this one."""
        twin, (step, features) = copy.copy(self), self._scratch
        twin._student = Student(*map(np.ndarray.copy, self._student))
        twin._recent = form.Recent(*map(np.ndarray.copy, self._recent))
        twin._notes, twin._spared = self._notes.copy(), self._spared.copy()
        twin._excess, twin._scratch = self._excess.copy(), (step.copy(), features.copy())
        return twin

    def to_bytes(self) -> bytes:
        """All of the trace, exactly. The length depends only on the model."""
        body = b"".join(own.astype(kind).tobytes() for own, kind in self._stored())
        return _HEADER.pack(_LAYOUT, self._setup.stamp, zlib.crc32(body)) + body

    @classmethod
    def from_bytes(cls, model: "Model", data: bytes) -> Self:
        """Read what `to_bytes` gave. Damaged bytes and those of another model are refused.

        Parameters
        ----------
        model : Model
        data : bytes

        Returns
        -------
        Trace
        """
        trace, body, at = cls(model), data[_HEADER.size :], 0
        if data[: _HEADER.size] != _HEADER.pack(_LAYOUT, trace._setup.stamp, zlib.crc32(body)):
            raise KstError("These bytes are not a whole trace of this model. Replay the answers.")
        for own, kind in trace._stored():
            stored = np.frombuffer(body, kind, own.size, at)
            own[...], at = stored.reshape(own.shape), at + stored.nbytes
        student = trace._student
        student.g[:, trace._setup.classes :] = student.g[:, trace._setup.classes - 1, None]
        refresh(trace._setup.graph, student.g, student.mastered)
        trace._now = None
        return trace

    def _at(self, time: Time) -> Self:
        """To look at, and not to change."""
        if time is None:
            return self
        later = self.copy()
        later.advance(time)
        return later

    def _stored(self) -> list[tuple[Any, str]]:
        student, classes = self._student, self._setup.classes
        exact = student.evidence[:classes], student.clocks, *self._recent, self._notes, self._excess
        return [(student.g[:, :classes], "<f4"), (self._spared, "?"), *((x, "<f8") for x in exact)]

    def _parts(self, graph: Graph) -> tuple[Tables, Graph, Student, form.Recent, Floats, Floats]:
        return self._setup.tables, graph, self._student, self._recent, *self._scratch

    def _asked(
        self, item: str, question: str | None, time: Time
    ) -> tuple[int, float, float, float, float]:
        position = self.model.structure.domain.position(item)
        shifts = self.model.questions.shifts_of(item, question)
        return position, *shifts, question_key(position, question), _seconds(time)

    def _restart(self, g: Floats, exact: Floats) -> None:
        """Every notion has just been met, and is known this well."""
        student = self._student
        student.g[:] = g
        refresh(self._setup.graph, student.g, student.mastered)
        student.clocks[:-2] = student.clocks[-2, TURN], student.clocks[-2, TIME], True
        self._notes[:], self._spared[:], self._now = 0, False, None
        self._notes[_HAS_ANSWERED] = True
        self._excess[:] = exact - student.mastered @ self._weights()

    def _has_rested(self) -> bool:
        """What `observe` promises holds for a day. After that, time may have its way."""
        clocks = self._student.clocks
        return bool(clocks.item(-2, TIME) - clocks.item(-1, TIME) > DAY)

    def _weights(self) -> Floats:
        weights = np.empty(len(self._student.evidence))
        steps.fill_weights(self._setup.tables, self._student.evidence, weights)
        return weights

    def _drifted(self) -> _Now:
        if self._now is None:
            self._now = _Now(self._with_gaps(self._setup.graph.order), self._weights())
        return self._now

    def _with_gaps(self, order: Ints) -> Student:
        """A copy in which the gaps of these notions are applied."""
        setup, (g, mastered, *rest) = self._setup, self._student
        student = Student(g.copy(), mastered.copy(), *rest)
        drift(setup.tables, setup.graph, student, setup.item_of, order, (0.0, 0.0))
        return student

    def _least(self) -> float:
        """Where the last answer was right: what its item had before."""
        return 0.0 if self._has_rested() else self._notes.item(_RAISED_FROM)

    def _mastery(self) -> Floats:
        """By notion."""
        student, weights = self._drifted()
        mastery = student.mastered @ weights + self._excess
        least = self._least()
        if least:
            least *= self._setup.relatives(int(self._notes[_RAISED]))[0]  # type: ignore[assignment]
        return np.minimum(np.maximum(mastery, least), 1)

    def _mastery_of(self, notion: int) -> float:
        if not self._setup.is_free:
            return self._mastery().item(notion)
        traced = self._with_gaps(np.array([notion])).mastered[notion] @ self._weights()
        mastery = float(traced) + self._excess.item(notion)
        return min(max(mastery, self._least() * (self._notes.item(_RAISED) == notion)), 1.0)

    def _best_notions(self) -> Bools:
        notes, bonus = self._notes, 0.0
        if not self._has_rested():
            bonus = 2.0 * len(self.model.structure.items) if notes[_HAS_JUST_FAILED] else _LENIENCE
        points = self._mastery() - HALF + bonus * self._spared
        if self._setup.is_free:
            return points > 0
        return best_notions(self.model, points * np.bincount(self.model.structure.notion_of))

    def _state_bits(self) -> int:
        return from_matrix(self._best_notions()[None])[0]


def _seconds(time: Any) -> float:
    if time is None:
        return math.nan
    if hasattr(time, "timestamp"):
        if time != time:  # pandas' missing time
            return math.nan
        if time.tzinfo is None:  # as files are read, and the same on every machine
            return float((time - type(time)(1970, 1, 1)).total_seconds())
        return float(time.timestamp())
    if not isinstance(time, float | int | Real) or isinstance(time, bool) or math.isinf(time):
        raise KstError(f"A time is a datetime or a number of seconds, not {time!r}.")
    return float(time)
