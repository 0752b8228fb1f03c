"""A student's way through assessments and learning, one committed step at a time.

Nothing about a student is held in memory. Each step reads the log, so any process can take it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Literal

from engine.assessment import Assessment, Settings
from engine.assessment.start import known_probabilities
from engine.classroom import answering, asking
from engine.classroom.accounts import Accounts
from engine.classroom.answering import Reply
from engine.classroom.editions import Edition
from engine.log import (
    cohorts,
    courses,
    practice,
    questions,
    refits,
    roster,
    standings,
    timeline,
)
from engine.log.errors import OutOfTurnError
from engine.log.practice import Practice
from engine.log.questions import Question
from engine.log.records import log_start, log_walk
from engine.log.replay import replay, replay_walk, run_of
from engine.log.roster import Kind, Student
from engine.log.store import Log
from engine.log.traces import Standing
from engine.practice.account import Account
from engine.practice.learner import new_walk
from items.bank import Content, Instance
from kst.answers import Answer
from kst.errors import KstError, TooLargeError, quoted
from kst.models.outline import Grade

Stage = Literal["waiting", "assessment", "choosing", "learning"]

MOST_PRACTICE = 5_000  # answers at a time


@dataclass(frozen=True)
class Work:
    """Where a student is now."""

    student: Student
    question: Question | None  # the open one
    standing: Standing | None  # None until an answer bears on the course
    assessment: int | None  # the last one that was finished here

    @property
    def stage(self) -> Stage:
        if self.student.due or not (self.standing or self.question):
            return "waiting"
        if self.question is None:
            return "choosing"
        return "learning" if self.question.walk else "assessment"

    @property
    def is_mid_assessment(self) -> bool:
        return self.question is not None and not self.question.walk


class Classroom:
    """The students of a log, in the course as `publish` gave it in the run `published`."""

    def __init__(self, log: Log, published: int) -> None:
        self.log, self.published = log, published
        self.edition = lru_cache(16)(partial(Edition, log))
        self._serve(refits.adopted(log, published))
        self.course_id = self.course.run.course or 0

    def take_up_refit(self) -> None:
        """Go on with the model that was adopted last. Assessments under way keep their own."""
        if (run := refits.adopted(self.log, self.published)) != self.course.run.id:
            self._serve(run)

    def _serve(self, run: int) -> None:
        self.course = self.edition(run)
        self.accounts = Accounts(self.log, self.course.run, self._grade_of_student)

    def _grade_of_student(self, student: int) -> str | None:
        return self._usable(cohorts.grade_of_student(self.log, student))

    def work(self, student: int) -> Work:
        self.accounts.catch_up([student])
        with self.log.reading():
            last = questions.last(self.log, student)
            return Work(
                roster.student(self.log, student),
                last if last and last.verdict is None else None,
                self.accounts.standing(student),
                standings.last_assessment(self.log, student),
            )

    def instance(self, question: Question) -> Instance | None:
        if question.seed is None:
            return None
        return self.edition(question.run).instance(question.item, question.seed)

    def walk_edition(self, question: Question) -> Edition:
        """Learning goes on for weeks, so it takes up mended questions at once."""
        is_current = question.item in self.course.with_questions
        return self.course if is_current else self.edition(question.run)

    def hint(self, question: Question) -> Content | None:
        """The topic's hint, in learning. An assessment has none."""
        return self.edition(question.run).hint(question.item) if question.walk else None

    def lesson(self, question: Question) -> Content | None:
        """The topic's lesson, in learning. An assessment has none."""
        return self.edition(question.run).lesson(question.item) if question.walk else None

    def assign(self, student: int, kind: Kind | None) -> None:
        """Have the student begin an assessment at the next visit, or with None no longer."""
        with self.log.writing():
            work = self.work(student)
            has_begun = work.standing or work.question  # else the first assessment stays due
            if has_begun and not (kind == "progress" and work.is_mid_assessment):
                roster.set_due(self.log, student, kind)

    @property
    def grades(self) -> list[str]:
        """The course's grades, from the lowest."""
        return self.log.model(self.course.run).outline.grade_names

    def grade_of(self, cohort: str) -> str | None:
        """The grade that was stated for a class, unless the course no longer has a place for it."""
        return self._usable(cohorts.named(self.log, cohort).grade)

    def _usable(self, grade: str | None) -> str | None:
        with suppress(KstError):
            return grade and self._checked(grade)
        return None

    def set_grade(self, cohort: str, grade: Grade | None) -> None:
        """State a class's grade, for the full assessments that begin from now on."""
        with self.log.writing():
            roster.require_class(self.log, cohort)
            cohorts.set_grade(self.log, cohort, None if grade is None else self._checked(grade))

    def _checked(self, grade: Grade) -> str:
        name = roster.tidy_name(str(grade), "A grade")
        self.log.model(self.course.run).outline.level_of(name)
        return name

    def begin_if_due(self, student: int) -> None:
        self.accounts.catch_up([student])
        with self.log.writing():
            if self.work(student).stage == "waiting":
                self.begin_assessment(student, own_questions=False)

    def begin_assessment(
        self,
        student: int,
        kind: Kind | None = None,
        own_questions: bool | None = None,
        restart: bool = False,
        seed: int | None = None,
        **settings: Any,
    ) -> Work:
        """Begin one, unless one is under way. After the first, it is a progress assessment.

        With `own_questions`, the default for a course that has none, only items are named.
        """
        log, run = self.log, self.course.run
        is_own = not self.course.with_questions if own_questions is None else own_questions
        self.accounts.catch_up([student])
        with log.writing():
            work = self.work(student)
            if work.stage == "assessment" and not restart:
                return work
            self.claim(work.student)
            kind = kind or work.student.due or ("progress" if work.standing else "initial")
            if kind == "initial" and (grade := self.grade_of(work.student.cohort)):
                settings = {"grade": grade} | settings
            settings = self._settings(kind, is_own, settings)
            if kind == "initial":
                assessment = Assessment(log.model(run), seed, **settings)
            elif work.standing:
                start = known_probabilities(self.accounts.today(student).trace, log.model(run))
                assessment = Assessment(log.model(run), seed, start=start, **settings)
            else:
                raise OutOfTurnError("A progress assessment needs earlier answers to start from.")
            id = log_start(log, run, student, assessment)
            roster.set_due(log, student, None)
            blank = Question(student, self._leave(student), id, None, run.id, "", False, 0, 0)
            if first := asking.in_assessment(self.course, blank, assessment, is_own):
                questions.add(log, first)
            else:
                answering.conclude(self, student, id, assessment)
        return self.work(student)

    def claim(self, student: Student) -> None:
        """A class without a course takes this one, and no student works in two."""
        cohorts.add(self.log, student.cohort, self.course_id)
        if (course := cohorts.named(self.log, student.cohort).course or 0) != self.course_id:
            raise KstError(
                f"The class {student.cohort!r} takes {courses.title(self.log, course)!r}."
            )

    def _settings(self, kind: Kind, is_own: bool, given: dict[str, Any]) -> dict[str, Any]:
        usual = Settings(**self.course.run.settings)
        settings = vars(usual.for_progress() if kind == "progress" else usual) | given
        if "min_questions" not in given:
            settings["min_questions"] = min(settings["min_questions"], settings["max_questions"])
        if is_own:
            return settings | {"items": given.get("items")}
        asked = settings["items"] or self.course.area_of
        if lacking := [item for item in asked if item not in self.course.with_questions]:
            raise KstError(f"The course has no questions on {quoted(lacking, 5)}.")
        return settings

    def begin_walk(self, student: int, item: str, own_questions: bool | None = None) -> Work:
        """Begin a walk, unless it is under way, on an item that is ready or is to be reviewed.

        One that was left for another item goes on, with the same score and the same question.
        A student who is known from elsewhere needs no first assessment for that.
        """
        log, run = self.log, self.course.run
        self.accounts.catch_up([student])
        with log.writing():
            work = self.work(student)
            is_due = work.student.due == "progress" or (work.student.due and work.assessment)
            if work.standing is None or work.is_mid_assessment or is_due:
                raise OutOfTurnError("Learning begins once the assessment is finished.")
            self.claim(work.student)
            if own_questions is None:
                last = questions.last(log, student)
                own_questions = last.is_own if last else not self.course.with_questions
            under_way = work.question
            if under_way and (under_way.item, under_way.is_own) == (item, own_questions):
                return work
            courses.require_item(run, item)
            account = self.accounts.today(student)
            left = questions.of_unfinished_walks(log, student).get(item)
            if not (account.may_resume if left else account.may_start)(item):
                raise OutOfTurnError(f"{item!r} is not among the topics that are ready to learn.")
            if not own_questions and item not in self.course.with_questions:
                raise KstError(f"The course has no questions on {item!r}.")
            if left:
                return self._resume(left, own_questions)
            id = work.assessment
            if id is None or item not in run_of(log, id).item_ids:
                id = self._log_without_questions(student, account)
            walk = new_walk(account, item, run_of(log, id).walk_rule)
            number = log_walk(log, run_of(log, id), id, item)
            blank = Question(student, self._leave(student), id, number, run.id, item, False, 0, 0)
            if first := asking.in_walk(self.course, blank, walk, own_questions):
                questions.add(log, first)
            return self.work(student)

    def _resume(self, left: Question, is_own: bool) -> Work:
        after = left._replace(number=self._leave(left.student), verdict=None)
        again: Question | None = after._replace(number=after.number + 1)
        if left.is_own != is_own:
            walk = replay_walk(self.log, left.assessment, left.walk or 0, left.goal)
            again = asking.in_walk(self.walk_edition(after), after, walk, is_own)
        if again:
            questions.add(self.log, again)
        return self.work(left.student)

    def _log_without_questions(self, student: int, account: Account) -> int:
        """The log hangs walks from an assessment that has their item. This one changes nothing."""
        log, run, model = self.log, self.course.run, self.log.model(self.course.run)
        start = known_probabilities(account.trace, model)
        empty = Assessment(model, start=start, max_questions=0, extra_problem=False)
        standings.save(log, run, id := log_start(log, run, student, empty), account.state)
        self.accounts.add(student, [timeline.sitting(log, id)])
        roster.set_due(log, student, None)
        return id

    def practice(self, student: int, answers: Sequence[Practice]) -> int:
        """Take answers from elsewhere, in any order, all or none. Gives how many were new."""
        if len(answers) > MOST_PRACTICE:
            raise TooLargeError(f"Send at most {MOST_PRACTICE:,} answers at a time.")
        with self.log.writing():
            self.claim(roster.student(self.log, student))
            added = practice.add(self.log, self.course.run, student, answers)
            self.accounts.add(student, added)
        return len(added)

    def _leave(self, student: int) -> int:
        """Close any open question, and give the number of the last."""
        if last := questions.last(self.log, student):
            questions.close(self.log, last, "left")
        return last.number if last else 0

    def suggested(self, question: Question) -> str | None:
        """In an assessment with a caller's own questions: the model's most telling one."""
        known = self.log.model(self.log.run(question.run)).questions
        if question.walk or not question.is_own or not known.of_item(question.item):
            return None
        assessment = replay(self.log, question.assessment)
        return assessment.next_question() if len(assessment.trials) == question.reached else None

    def answer(
        self, student: int, number: int, given: str | Answer, name: str | None = None
    ) -> Reply:
        """Take what was typed, or True, False or DONT_KNOW. It is on disk when this returns.

        The same answer to the same number again changes nothing, and gets the same reply.
        A caller with questions of its own may give the `name` of the one that it asked.
        """
        prepared = answering.prepare(self, student, number, given, name)
        return prepared if isinstance(prepared, Reply) else prepared()
