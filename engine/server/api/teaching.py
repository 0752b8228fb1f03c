"""What a class's teacher should know: who needs help, a plan, and what the class can do."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, Field

from engine.classroom import needs, plan, worksheets
from engine.classroom.coverage import By, coverage
from engine.classroom.overview import class_progress
from engine.server.api import api_routes
from engine.server.guards import CallerInClass
from engine.server.schemas import Content, Listed

router = api_routes()


class Reason(BaseModel):
    kind: needs.Kind
    text: str = Field(description="For the teacher.")
    item: str | None = Field(description="The one that the student is stuck on.")


class Need(Listed):
    reasons: list[Reason] = Field(description="The weightiest first.")


class GroupMember(Listed):
    chance: float = Field(description="Of lacking the item and having all that it needs.")


class Group(BaseModel):
    item: str
    students: list[GroupMember]


class Ungrouped(Listed):
    reason: plan.Why
    text: str = Field(description="The reason, for the teacher.")
    item: str | None = Field(description="To work on meanwhile.")


class Plan(BaseModel):
    """Every student of the class is here once."""

    groups: list[Group] = Field(description="From that of the students who can do least.")
    ungrouped: list[Ungrouped]


class ItemCount(BaseModel):
    """Numbers of students. Those without a result are not counted."""

    item: str
    can_do: int
    ready: int
    not_yet: int


class Heading(BaseModel):
    name: str | None = Field(description="Null for the items without a grade, or a standard.")
    share: float | None = Field(description="Of its items, that a student can do on average.")
    most: int = Field(description="Students who can do at least four fifths of its items.")
    some: int
    little: int = Field(description="Students who can do less than a fifth.")
    items: list[ItemCount]


class WorkedQuestion(BaseModel):
    prompt: Content
    choices: list[Content]
    right_choice: int | None = Field(description="Its place among them, from 0.")
    answer: Content
    explanation: Content


class Worksheet(BaseModel):
    item: str
    lesson: Content | None
    questions: list[WorkedQuestion] = Field(description="All different, so there may be fewer.")


@router.get("/classes/{name:path}/help", response_model=list[Need])
def who_needs_help(visit: CallerInClass) -> Any:
    """The students who are far behind, stuck, not working or inconsistent, most pressing first."""
    return [
        need.student._asdict() | {"reasons": [reason._asdict() for reason in need.reasons]}
        for need in needs.who_needs_help(class_progress(visit.room, visit.cohort))
    ]


@router.get("/classes/{name:path}/plan", response_model=Plan)
def plan_a_lesson(
    visit: CallerInClass,
    groups: Annotated[int, Query(ge=1, le=plan.MOST_GROUPS, description="At most.")] = plan.GROUPS,
) -> Any:
    """Groups that do not overlap, each with an item that its students are ready to learn."""
    found = plan.plan(visit.room, class_progress(visit.room, visit.cohort), groups)
    return {
        "groups": [
            {"item": item, "students": [own._asdict() | {"chance": p} for own, p in members]}
            for item, members in found.groups
        ],
        "ungrouped": [
            own.student._asdict() | {"reason": own.why, "text": own.text, "item": own.item}
            for own in found.alone
        ],
    }


@router.get("/classes/{name:path}/topics", response_model=list[Heading])
def what_the_class_can_do(visit: CallerInClass, by: By = "area") -> Any:
    """By area, grade or standard: how many students can do each item, or are ready for it."""
    return [
        heading._asdict() | {"items": [topic._asdict() for topic in heading.topics]}
        for heading in coverage(visit.room, class_progress(visit.room, visit.cohort), by)
    ]


@router.get("/classes/{name:path}/worksheet", response_model=Worksheet)
async def make_a_worksheet(
    visit: CallerInClass,
    item: str,
    questions: Annotated[int, Query(ge=1, le=worksheets.MOST_QUESTIONS)] = worksheets.QUESTIONS,
    version: Annotated[int, Query(ge=1, le=worksheets.LAST_VERSION)] = 1,
) -> Any:
    """Questions on an item with their answers, to print. A version always has the same ones."""
    (sheet,) = await visit.elsewhere(worksheets.worksheets, [item], questions, version)
    return asdict(sheet)
