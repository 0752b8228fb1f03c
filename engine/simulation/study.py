"""Many simulated students, logged in batches so that an interrupted study can go on."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.assessment import Assessment, Settings
from engine.assessment.shared_steps import SharedSteps
from engine.log.records import Record, Row, record_of, write_records
from engine.log.simulated import last_student
from engine.log.states import encode_state
from engine.log.store import Log, Run, as_json, digest_of
from engine.practice.learner import Learner
from engine.practice.walk import Walk, WalkRule
from engine.simulation.habits import Habits
from engine.simulation.population import Population
from engine.simulation.student import SimulatedStudent
from engine.simulation.summary import Simulation, summarise
from engine.workers import Progress, Workers, spread
from kst.checks import whole_number
from kst.errors import KstError
from kst.files import PathLike
from kst.models.model import Model
from kst.models.rates import ByItem
from kst.structures.structure import Structure

MAX_STUDENTS = 100_000_000
MAX_WALKS = 1_000_000

_BATCH_GATES = 9_000_000  # students times gates: about two seconds of work
_WALK_GATES = 1_000  # that take as long as a walk
_FIRST_BATCH = 8  # to show progress, and the pace, at once


def simulate(
    model: Model | Structure,
    students: int = 1_000,
    db: PathLike | None = None,
    seed: int = 0,
    *,
    population: str | None = None,
    true_structure: Structure | None = None,
    true_careless: ByItem | None = None,
    true_guess: ByItem | None = None,
    rushing: float = 0.0,
    guessing: float = 0.0,
    skipping: float = 0.0,
    learn: int = 0,
    walk_rule: WalkRule | None = None,
    follow_up: str | None = None,
    forget: float = 0.0,
    title: str = "Simulation",
    workers: Workers = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Simulation:
    """Assess simulated students, and compare each result with the true state.

    The same call again completes or extends a logged run, and the same seed gives the same result
    on any number of workers.

    Parameters
    ----------
    model : kst.Model or kst.Structure
    students : int, default 1,000
    db : path, optional
        The log to add to. By default none is kept.
    seed : int, default 0
    population : {"independent", "model", "grades", "gaps"}, optional
        Where the true states come from. By default "independent" on a learning space, unless the
        model is fitted.
    true_structure, true_careless, true_guess : optional
        What the students follow, unknown to the model.
    rushing, guessing, skipping : float, default 0
        The shares of students who often slip, guess at everything, or break prerequisites.
    learn : int, default 0
        The mastery walks that each student takes after the assessment, under `walk_rule`.
    forget : float, default 0
        The chance of then losing each high point.
    follow_up : {"progress", "initial"}, optional
        A second assessment, after all that.
    title : str
        Of the run.
    workers : int or str, optional
        A number of processes, or the address of a Dask scheduler. By default all cores.
    progress : callable, optional
        Told how many students are done, and how many there are.
    **settings
        Those of `Assessment`.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import kst
    >>> found = simulate(kst.Structure.from_prerequisites([("a", "b")]), 50, seed=1)
    >>> found.first.misclassified[-1] < found.first.misclassified[0]
    True
    """
    model = Model(model) if isinstance(model, Structure) else model
    students = whole_number(students, "The number of students", 1, MAX_STUDENTS)
    seed, learn = whole_number(seed, "The seed"), whole_number(learn, "learn", most=MAX_WALKS)
    if follow_up not in (None, "initial", "progress") or not 0 <= forget <= 1:
        raise KstError("follow_up is 'initial' or 'progress', and forget is from 0 to 1.")
    settings = asdict(Assessment(model, seed, start=None, **settings).settings)
    habits = Habits(rushing, guessing, skipping)
    people = Population(model, seed, population, true_structure, true_careless, true_guess, habits)
    details = {
        "seed": seed,
        "population": people.kind,
        "learn": learn,
        "follow_up": follow_up,
        "forget": float(forget),
    }
    if people.stated:
        details["truth"] = digest_of(as_json(people.stated))
    with ExitStack() as stack:
        db = db or Path(stack.enter_context(tempfile.TemporaryDirectory()), "log.db")
        log = stack.enter_context(Log(db, create=True))
        run = log.add_run("simulated", title, model, settings, walk_rule, details)
        before = done = _students_in(log, run)
        batches = _batches(before, students, _work(model, settings, learn, follow_up))
        for batch, records in zip(
            batches, spread(_Study(model, people, run), batches, workers), strict=True
        ):
            with log.writing():
                if _students_in(log, run) != done:
                    raise KstError(f"{db}: Another process is running this same simulation.")
                write_records(log, records, _cohort(run))
            done = batch.stop
            if progress:
                progress(done, students)
        return summarise(log, run, model.is_exact, done - before)


def _cohort(run: Run) -> str:
    return f"simulated in run {run.id}"


def _students_in(log: Log, run: Run) -> int:
    """Students are written in order, so the last one's name says how many there are."""
    last = last_student(log, run)
    return int(last.rpartition("-")[2]) if last else 0


def _work(model: Model, settings: dict[str, Any], walks: int, follow_up: str | None) -> int:
    """The gates of a model with 16 latent classes whose usual assessment takes as long."""
    gates = model.prior_belief.circuit.gates * max(len(model.prior.weights) // 16, 1) + 1_000
    if settings["method"] != "exact":
        gates *= 10
    assessments = max(settings["max_questions"] // Settings.max_questions, 1)
    return int(gates * assessments * (4 if follow_up else 1) + _WALK_GATES * walks)


def _batches(start: int, stop: int, gates: int) -> list[range]:
    size = min(max(_BATCH_GATES // gates, _FIRST_BATCH), max((stop - start) // 8, 1))
    starts = [start, *range(start + min(size, _FIRST_BATCH), stop, size)] if start < stop else []
    return [range(a, b) for a, b in zip(starts, [*starts[1:], stop], strict=False)]


@dataclass(frozen=True)
class _Study:
    model: Model
    population: Population
    run: Run

    def __call__(self, numbers: range) -> list[Record]:
        rngs = [np.random.default_rng([self.run.details["seed"], 1 + n]) for n in numbers]
        records: list[Record] = []
        shared = SharedSteps(len(numbers))
        classes, states = self.population.draw(rngs)
        for number, rng, of_class, state in zip(numbers, rngs, classes, states, strict=True):
            own, first, second = rng.integers(2**63, size=3).tolist()
            student = SimulatedStudent(self.population, of_class, state, own)
            records += self._follow(
                student, f"sim{self.run.id}-{number + 1}", first, second, shared
            )
        return records

    def _follow(
        self, student: SimulatedStudent, name: str, first: int, second: int, shared: SharedSteps
    ) -> Iterable[Record]:
        run, details = self.run, self.run.details

        def recorded(assessment: Assessment, truth: Row, walks: list[Walk]) -> Record:
            record = record_of(run, name, assessment, walks)
            record.rows["truths"] = (truth,)
            return record

        def taken(assessment: Assessment) -> Row:
            return encode_state(student.mastered), as_json(student.take(assessment, shared))

        truth = taken(assessment := Assessment(self.model, first, **run.settings))
        if not (details["learn"] or details["follow_up"]):
            return [recorded(assessment, truth, [])]
        student.learn(learner := Learner(assessment, run.walk_rule), details["learn"])
        records = [recorded(assessment, truth, learner.walks)]
        if details["follow_up"]:
            student.forget(details["forget"])
            if details["follow_up"] == "progress":
                later = learner.progress_assessment(second)
            else:
                later = Assessment(self.model, second, **run.settings)
            records.append(recorded(later, taken(later), []))
        return records
