"""What a student is told between topics: what has changed, and what to do next."""

from dataclasses import dataclass
from typing import Any

from engine.classroom.room import Classroom
from engine.log import questions
from engine.practice.account import Account, smallest_state
from engine.practice.next_steps import LEADING, NextStep, next_steps
from kst.models.tracing.advice import Ready


@dataclass(frozen=True)
class Outlook:
    account: Account
    ready: list[Ready]
    steps: list[NextStep]

    @property
    def leading(self) -> list[NextStep]:
        return self.steps[:LEADING]

    @property
    def others(self) -> list[NextStep]:
        return self.steps[LEADING:]

    def to_dict(self) -> dict[str, Any]:
        """Each list has its best first."""
        account = self.account
        back, change = account.go_back(), account.change
        return {
            "next": [step._asdict() for step in self.leading],
            "ready": [own._asdict() for own in self.ready],
            "review": account.due_for_review(),
            "set_aside": account.set_aside,
            "go_back": back and back._asdict(),
            "change": change and change._asdict(),
        }


def outlook(
    room: Classroom, student: int, account: Account | None = None, area: str | None = None
) -> Outlook:
    """Give today's `account` if it is at hand. Steps that lead to an `area` come first."""
    account, course = account or room.accounts.today(student), room.course
    unfinished = questions.of_unfinished_walks(room.log, student)
    waiting = [own for item, own in unfinished.items() if item in course.area_of]
    begun = {own.item: (own.reached, own.goal) for own in waiting}
    current = next((own.item for own in waiting if own.verdict is None), None)
    ready = account.ready()
    steps = next_steps(account, [own.item for own in ready], begun, current, course.with_questions)
    if lacking := set(course.areas.get(area or "", ())) - account.state:
        model = room.log.model(course.run)
        on_the_way = model.structure.named(smallest_state(model, lacking))
        steps.sort(key=lambda step: step.item not in on_the_way)
    return Outlook(account, ready, steps)
