"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    model_validator,
)

from engine.classroom.answering import Status
from engine.classroom.room import Stage
from engine.log.practice import Practice
from engine.log.roster import DEFAULT_CLASS, Kind
from engine.practice.account import Cause
from engine.practice.next_steps import StepKind
from engine.practice.walk import Outcome
from engine.server.site import LARGEST_ID
from kst.answers import DONT_KNOW, Answer

_OWN = "You show questions of your own, and post whether each answer was correct."
_COURSE = "For a new class, where several courses are served: the id or title of one."


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewStudent(_Request):
    name: str = Field(description="Without an id, it says who is meant.", examples=["Ada"])
    id: str | StrictInt | None = Field(
        None,
        validation_alias=AliasChoices("id", "external_id"),
        description="Your own id for the student, which alone says who is meant. It may be sent "
        "as `external_id`, and replies have it under that name.",
    )
    cohort: str | None = Field(None, alias="class", description=f'By default "{DEFAULT_CLASS}".')
    course: str | StrictInt | None = Field(None, description=_COURSE)


class NewClass(_Request):
    name: str = Field(examples=["5B"])
    course: str | StrictInt | None = Field(None, description=_COURSE)


_Name = Annotated[str, Field(min_length=1)]  # which also refuses half a character


class NewKey(_Request):
    name: str = Field(description="What it is for.", examples=["Homework app"])
    classes: Annotated[list[_Name], Field(min_length=1)] | None = Field(
        None, description="Only these. By default all of yours, and those that it adds."
    )


class NewAssessment(_Request):
    kind: Kind | None = Field(None, description="By default initial, and after that progress.")
    own_questions: bool | None = Field(
        None, description=f"{_OWN} The default is true only for a course without questions."
    )
    restart: bool = Field(False, description="Leave an assessment that is under way unfinished.")
    items: Annotated[list[str], Field(min_length=1)] | None = Field(
        None, description="Ask only these items."
    )
    grade: str | StrictInt | None = Field(None, description="In place of the class's grade.")
    min_questions: StrictInt | None = None
    max_questions: StrictInt | None = Field(None, description="Not counting the extra problem.")


class ClassChange(_Request):
    grade: str | StrictInt | None = Field(description="Null for none.", examples=[4])


class NewWalk(_Request):
    item: str = Field(description="One that is ready to learn, due for review, or to go back to.")
    own_questions: bool | None = Field(None, description=f"{_OWN} By default, as before.")


class NewAnswer(_Request):
    """The question's number, and exactly one of `correct`, `text` and `dont_know`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"number": 1, "correct": True}]})

    number: StrictInt = Field(ge=1, le=LARGEST_ID)
    correct: StrictBool | None = Field(None, description="Your own judgement of the answer.")
    text: str | None = Field(None, description="What was typed, or the text of the chosen choice.")
    dont_know: StrictBool = False
    question: str | None = Field(None, description="Your name for your own question, if any.")

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if (self.correct is not None) + (self.text is not None) + self.dont_know != 1:
            raise ValueError("give exactly one of correct, text and dont_know")
        return self

    @property
    def given(self) -> str | Answer:
        if self.dont_know:
            return DONT_KNOW
        return bool(self.correct) if self.text is None else self.text


class Draft(_Request):
    number: StrictInt = Field(ge=1, le=LARGEST_ID)
    text: str = Field(description="What has been typed so far.")


class PracticeAnswer(_Request):
    """An item, and exactly one of `correct` and `dont_know`."""

    item: str
    correct: StrictBool | None = None
    dont_know: StrictBool = False
    question: str | StrictInt | None = Field(None, description="Your name for the question.")
    time: datetime | None = Field(
        None, description="ISO 8601, in UTC unless it says, or seconds since 1970. By default, now."
    )
    id: str | StrictInt | None = Field(None, description="Yours, one to each answer of a student.")

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if (self.correct is None and not self.dont_know) or (self.correct and self.dont_know):
            raise ValueError("give one of correct and dont_know")
        return self

    @property
    def practice(self) -> Practice:
        question, id = (None if own is None else str(own) for own in (self.question, self.id))
        answer = DONT_KNOW if self.dont_know else bool(self.correct)
        return Practice(self.item, answer, question, self.time, id)


class NewPractice(_Request):
    """Some answers. A bare list of them, or a single one, will do too."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"answers": [{"item": "add", "correct": True, "id": 1}]}]}
    )

    answers: list[PracticeAnswer] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _as_batch(cls, body: Any) -> Any:
        if isinstance(body, dict):
            return body if "answers" in body else {"answers": [body]}
        return {"answers": body}


class Problem(BaseModel):
    detail: str = Field(description="The cause, in words.")


class Content(BaseModel):
    html: str = Field(description="Safe HTML, with MathML, SVG and images as data URLs.")
    text: str


class Item(BaseModel):
    name: str
    area: str
    has_questions: bool
    standards: list[str]
    hint: Content | None = Field(description="To show in learning only, like the lesson.")
    lesson: Content | None


class ListedCourse(BaseModel):
    id: int
    title: str


class Course(ListedCourse):
    items: list[Item]
    grades: list[str] = Field(description="From the lowest.")


class Class(BaseModel):
    name: str
    course: int = Field(description="Its id.")
    grade: str | None
    students: int


class Key(BaseModel):
    id: int
    name: str
    owner: str | None = Field(description="The teacher's name. Null for the administrator.")
    cohorts: list[str] | None = Field(serialization_alias="classes", description="Null for all.")
    created: str


class MadeKey(BaseModel):
    id: int
    key: str = Field(description="It is given only once.")


class Question(BaseModel):
    number: int = Field(description="To be sent back with the answer.")
    item: str
    mode: Literal["assessment", "learning"]
    reached: int = Field(description="The answers so far or, in learning, the score.")
    goal: int = Field(description="The most answers there can be, or the score that masters.")
    question: str | None = Field(None, description="Of your own, the most telling one, if known.")
    prompt: Content | None = Field(None, description="Null where you show your own question.")
    choices: list[Content] = []
    hint: str | None = Field(None, description="How to write the answer.")
    topic_hint: Content | None = Field(None, description="Null in an assessment, like the lesson.")
    lesson: Content | None = None


class Listed(BaseModel):
    id: int = Field(description="The student's number here, which goes into paths.")
    outside_id: str | None = Field(serialization_alias="external_id", description="Your own id.")
    name: str
    cohort: str = Field(serialization_alias="class")


class Student(Listed):
    stage: Stage
    question: Question | None = Field(description="The one that waits for an answer.")


class Link(BaseModel):
    link: str | None = Field(description="The student's own page. It is given only once.")


class EnrolledStudent(Link, Student):
    pass


class Reading(BaseModel):
    reading: Content | None = Field(
        description="How the text is read. Null for a plain number, or text to be retyped."
    )


class Reply(Reading):
    number: int
    status: Status = Field(
        description='A final answer is "recorded" in an assessment; in learning it is "right", '
        '"wrong" or "dont-know". After "retype" or "check-again", show the message and `next`.'
    )
    message: str | None
    answer: Content | None = Field(description="In learning, the right answer.")
    explanation: Content | None
    feedback: Content | None = Field(description="In learning, what to say to a known error.")
    outcome: Outcome | None = Field(description="Set when this answer ends a mastery walk.")
    next: Question | None = Field(description="Null at the end of the assessment or walk.")


class Ready(BaseModel):
    item: str
    success: float = Field(description="The chance that five practice answers lead to mastery.")
    opens: int = Field(description="How many items become ready with it.")
    leads_to: int = Field(description="How many items need it.")


class GoBack(BaseModel):
    item: str = Field(description="The prerequisite that is most likely to be missing.")
    failed: str = Field(description="The item of the walk that failed.")
    mastery: float = Field(description="The prerequisite's probability.")


class NextStep(BaseModel):
    item: str
    kind: StepKind = Field(
        description='Why it is offered. "retry" was set aside, with nothing else left, and '
        '"learned" is for a student who can do everything.'
    )
    score: int | None = Field(description="Of an unfinished walk, which a new request takes up.")
    goal: int | None


class Change(BaseModel):
    cause: Cause = Field(description="How a walk ended, a later assessment, or other practice.")
    item: str | None = Field(description="Of that walk.")
    gained: list[str]
    lost: list[str]
    go_back: str | None = Field(description="The item to take up again.")


class Result(BaseModel):
    """From all of the student's assessments, walks and practice, and the days since."""

    assessment: int | None = Field(description="The last. Null, with the next three, before one.")
    kind: Kind | None
    questions: int | None = Field(description="Not counting the extra problem.")
    stopped: str | None
    state: list[str] = Field(description="What the student can do.")
    shown: list[str] = Field(description="Of those, what was answered rightly or learned.")
    presumed: list[str] = Field(description="The rest, which is inferred from other answers.")
    expected_errors: float = Field(description="How many items are expected to be misclassified.")
    outer_fringe: list[str] = Field(description="What the student is ready to learn.")
    inner_fringe: list[str] = Field(description="The high points of the state.")
    change: Change | None = Field(description="The last one, until the next step of a walk.")
    next: list[NextStep] = Field(description="The three steps to lead with, the best first.")
    set_aside: list[str] = Field(description="What could be learned, but was recently failed.")
    choices: list[str] = Field(description="What to offer, best first, without recent failures.")
    ready: list[Ready] = Field(description="The choices, with the reasons for their order.")
    review: list[str] = Field(description="What may have been forgotten, the least sure first.")
    go_back: GoBack | None = Field(description="Set while the last walk is a failed one.")
    uncertain: list[str] = Field(description="What has a probability from 0.2 to 0.8.")
    probabilities: dict[str, float] = Field(description="Of mastery, by item.")


class Practiced(Result):
    added: int = Field(description="How many of the answers were new.")
    repeated: int = Field(description="How many the log already had.")
