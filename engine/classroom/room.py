"""A student's way through assessments and learning, one committed step at a time.

Nothing about a student is held in memory. Each step replays the log, so any process can take it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Literal

from engine.assessment import Assessment, Settings
from engine.classroom.editions import Edition
from engine.classroom.instances import with_instance
from engine.log import history, questions, roster, standings
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.questions import Disposition, Question
from engine.log.records import Particulars, log_answer, log_start, log_step, log_walk
from engine.log.replay import replay, replay_learning, run_of
from engine.log.roster import Kind, Student
from engine.log.standings import Standing
from engine.log.store import Log, now
from engine.practice.learner import Learner
from engine.practice.walk import Outcome
from items.bank import Content, Instance
from items.marking.key import CHECK_AGAIN
from kst.answers import DONT_KNOW, Answer, as_answer
from kst.errors import KstError, quoted
from kst.models.outline import Grade

Stage = Literal["waiting", "assessment", "choosing", "learning"]
Status = Literal["recorded", "right", "wrong", "dont-know", "check-again", "retype"]

_ANSWERS: dict[Disposition, Answer] = {"right": True, "wrong": False, "dont-know": DONT_KNOW}
_VERDICTS = {answer: verdict for verdict, answer in _ANSWERS.items()}


@dataclass(frozen=True)
class Work:
    """Where a student is now."""

    student: Student
    question: Question | None  # the open one
    standing: Standing | None

    @property
    def stage(self) -> Stage:
        if self.student.due:
            return "waiting"
        if self.question is None:
            return "choosing"
        return "learning" if self.question.walk else "assessment"

    @property
    def is_mid_assessment(self) -> bool:
        return self.question is not None and not self.question.walk


@dataclass(frozen=True)
class Reply:
    """What may be told of an answer. In an assessment, that is only that it is "recorded"."""

    question: Question
    status: Status
    next: Question | None  # None at the end of the assessment or walk
    message: str = ""  # with "retype" and "check-again"
    solution: Instance | None = None  # in a walk, once the answer is final
    outcome: Outcome | None = None  # of the walk, if this answer ended it

    @property
    def feedback(self) -> Content | None:
        """In a walk, what the question's author says to this known error."""
        typed = self.question.given
        return self.solution.feedback(typed) if self.solution and typed else None


class Classroom:
    """The students of a log. New assessments use the course as `publish` gave it in `run`."""

    def __init__(self, log: Log, run: int) -> None:
        self.log = log
        self.edition = lru_cache(16)(partial(Edition, log))
        self.course = self.edition(run)

    def work(self, student: int) -> Work:
        with self.log.reading():
            last = questions.last(self.log, student)
            return Work(
                roster.student(self.log, student),
                last if last and last.verdict is None else None,
                standings.latest(self.log, student),
            )

    def instance(self, question: Question) -> Instance | None:
        if question.seed is None:
            return None
        return self.edition(question.run).instance(question.item, question.seed)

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
        grade = roster.grade_of(self.log, cohort)
        with suppress(KstError):
            return grade and self._checked(grade)
        return None

    def set_grade(self, cohort: str, grade: Grade | None) -> None:
        """State a class's grade, for the full assessments that begin from now on."""
        with self.log.writing():
            roster.students(self.log, cohort)
            roster.set_grade(self.log, cohort, None if grade is None else self._checked(grade))

    def _checked(self, grade: Grade) -> str:
        name = roster.tidy_name(str(grade), "A grade")
        self.log.model(self.course.run).outline.level_of(name)
        return name

    def begin_if_due(self, student: int) -> None:
        with self.log.writing():
            if roster.student(self.log, student).due:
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
        with log.writing():
            work = self.work(student)
            if work.stage == "assessment" and not restart:
                return work
            kind = kind or work.student.due or ("progress" if work.standing else "initial")
            if kind == "initial" and (grade := self.grade_of(work.student.cohort)):
                settings = {"grade": grade} | settings
            settings = self._settings(kind, is_own, settings)
            if kind == "initial":
                assessment = Assessment(log.model(run), seed, **settings)
            elif work.standing:
                learner = replay_learning(log, work.standing.assessment)
                assessment = learner.progress_assessment(seed, log.model(run), **settings)
            else:
                raise OutOfTurnError("A progress assessment needs a finished assessment before it.")
            id = log_start(log, run, student, assessment)
            roster.set_due(log, student, None)
            blank = Question(student, self._leave(student), id, None, run.id, "", False, 0, 0)
            if first := self._in_assessment(blank, assessment, is_own):
                questions.add(log, first)
            else:
                standings.save(log, run, id, Learner(assessment))
            return self.work(student)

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
        """Begin to learn an item that the student is ready for, unless that is under way."""
        log = self.log
        with log.writing():
            work = self.work(student)
            if work.standing is None or work.stage in ("waiting", "assessment"):
                raise OutOfTurnError("Learning begins once the assessment is finished.")
            if own_questions is None:
                last = questions.last(log, student)
                own_questions = last.is_own if last else not self.course.with_questions
            under_way = work.question
            if under_way and (under_way.item, under_way.is_own) == (item, own_questions):
                return work
            id, run = work.standing.assessment, log.run(work.standing.run)
            if item in run.item_ids and item not in work.standing.ready:
                raise OutOfTurnError(f"{item!r} is not among the topics that are ready to learn.")
            learner = replay_learning(log, id)
            learner.start(item)
            if not own_questions and item not in self.teachable(work.standing):
                raise KstError(f"The course has no questions on {item!r}.")
            log_walk(log, run, id, learner.walks)
            blank = Question(student, self._leave(student), id, None, run.id, item, False, 0, 0)
            if first := self._in_walk(blank, learner, own_questions):
                questions.add(log, first)
            return self.work(student)

    def teachable(self, standing: Standing) -> frozenset[str]:
        """The topics that there are questions to learn from."""
        return self.course.with_questions | self.edition(standing.run).with_questions

    def _leave(self, student: int) -> int:
        """Close any open question, and give the number of the last."""
        if last := questions.last(self.log, student):
            questions.close(self.log, last, "left")
        return last.number if last else 0

    def _in_assessment(self, after: Question, own: Assessment, is_own: bool) -> Question | None:
        if (item := own.next_item()) is None:
            return None
        goal = own.settings.max_questions + (own.extra_item is not None)
        place = None, after.run, item, own.is_asking_extra, len(own.trials), goal
        return self._following(after, place, None if is_own else own.seed)

    def _in_walk(self, after: Question, learner: Learner, is_own: bool) -> Question | None:
        if (walk := learner.walk) is None:
            return None
        # Learning goes on for weeks, so it takes up mended questions at once.
        is_current = walk.item in self.course.with_questions
        run = self.course.run.id if is_current else after.run
        place = len(learner.walks), run, walk.item, False, walk.score, walk.target
        return self._following(after, place, None if is_own else learner.assessment.seed)

    def _following(self, after: Question, place: tuple[Any, ...], secret: int | None) -> Question:
        question = Question(after.student, after.number + 1, after.assessment, *place)
        if secret is None:
            return question
        return with_instance(self.log, self.edition(question.run), question, secret)

    def answer(self, student: int, number: int, given: str | Answer) -> Reply:
        """Take what was typed, or True, False or DONT_KNOW. It is on disk when this returns.

        The same answer to the same number again changes nothing, and gets the same reply.
        """
        log = self.log
        text = None
        if isinstance(given, str):
            given = text = given.encode(errors="replace").decode()  # JSON can hold half a character
        # The work is done before the write lock is taken, so that other processes are not held up.
        with log.reading():
            question = self._question(student, number)
            if question.verdict:
                return self._repeated(question, given)
            verdict, message = self._judge(question, given)
            if verdict == "retype":
                return Reply(question, "retype", question, message)
            following, record = self._advance(question, verdict, text)
        with log.writing():
            if not questions.close(log, question, verdict, text):
                return self._repeated(self._question(student, number), given)
            record()
            if following:
                questions.add(log, following)
        return self._reply(question._replace(verdict=verdict, given=text), following)

    def _question(self, student: int, number: int) -> Question:
        if question := questions.find(self.log, student, number):
            return question
        roster.student(self.log, student)
        raise NotFoundError(f"The student has not been asked a question number {number}.")

    def _judge(
        self, question: Question, given: str | Answer
    ) -> tuple[Disposition | Literal["retype"], str]:
        if not isinstance(given, str):
            return _VERDICTS[as_answer(given)], ""
        if (instance := self.instance(question)) is None:
            raise KstError("This question is your own, so say whether the answer was correct.")
        found = instance.check(given)
        was_checked = found.kind == "check-again" and question.first_try is not None
        return "wrong" if was_checked else found.kind, found.message

    def _advance(
        self, question: Question, verdict: Disposition, text: str | None
    ) -> tuple[Question | None, Callable[[], None]]:
        """The next question, and a function that logs this one's answer."""
        if verdict == "check-again":
            return question._replace(number=question.number + 1, first_try=text), lambda: None
        log, id, answer = self.log, question.assessment, _ANSWERS[verdict]
        if question.walk:
            learner = replay_learning(log, id)
            learner.answer(answer)
            following = self._in_walk(question, learner, question.is_own)
        else:
            assessment = replay(log, id)
            assessment.tell(question.item, answer, bool(question.extra))
            following = self._in_assessment(question, assessment, question.is_own)

        def record() -> None:
            particulars = self._particulars(question, text)
            if question.walk:
                log_step(log, id, learner.walks, particulars)
            else:
                log_answer(log, log.run(question.run), id, assessment, particulars)
            if following is None:
                after = learner if question.walk else Learner(assessment)
                standings.save(log, run_of(log, id), id, after)

        return following, record

    def _particulars(self, question: Question, text: str | None) -> Particulars:
        if question.seed is None:
            return Particulars(text, now())
        name = self.edition(question.run).question_name(question.item, question.seed)
        return Particulars(text, now(), self.log.question_id(name), question.seed)

    def _repeated(self, question: Question, given: str | Answer) -> Reply:
        if question.verdict == "left":
            raise OutOfTurnError(f"Question {question.number} was left for something else.")
        first = question.given
        if given != (_ANSWERS[question.verdict or "wrong"] if first is None else first):
            raise OutOfTurnError(f"Question {question.number} has another answer, which stands.")
        return self.reply(question.student, question.number)

    def reply(self, student: int, number: int) -> Reply:
        """The reply that an answered question got."""
        with self.log.reading():
            question = self._question(student, number)
            if question.verdict in (None, "left"):
                raise OutOfTurnError(f"Question {number} has no answer.")
            after = questions.find(self.log, student, number + 1)
            goes_on = after and (after.assessment, after.walk) == (
                question.assessment,
                question.walk,
            )
            return self._reply(question, after if goes_on else None)

    def reading(self, student: int, number: int, text: str) -> Content | None:
        """How an expression would be read. Nothing is marked or logged."""
        instance = self.instance(self._question(student, number))
        return instance.reading(text) if instance else None

    def advice(self, question: Question, first_try: str | None) -> str:
        """What is said with "check-again". The log holds the text, from which this follows."""
        instance = self.instance(question)
        found = instance.check(first_try) if instance and first_try else CHECK_AGAIN
        return (found if found.kind == "check-again" else CHECK_AGAIN).message

    def _reply(self, question: Question, following: Question | None) -> Reply:
        status: Any = question.verdict
        if status == "check-again":
            return Reply(question, status, following, self.advice(question, question.given))
        if not question.walk:
            return Reply(question, "recorded", following)
        outcome = None
        if following is None:
            outcome = history.walk_outcome(self.log, question.assessment, question.walk)
        return Reply(question, status, following, "", self.instance(question), outcome)
