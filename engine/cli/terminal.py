"""A student at the terminal. The dialogue goes to standard error, and the result to output."""

import sys

import click

from engine.classroom import answering
from engine.classroom.answering import Reply
from engine.classroom.outlook import outlook
from engine.classroom.room import Classroom
from engine.cli.output import note, say
from engine.log.questions import Question
from items.marking.key import does_not_know
from items.marking.syntax.spelling import MOST_TYPED
from kst.answers import DONT_KNOW, Answer
from kst.results import Grid
from kst.tables.table import as_number

_VERDICTS = {"right": "That's right!", "wrong": "Not quite.", "dont-know": "Here is how."}
_OUTCOMES = {"mastered": "You have learned it!", "failed": "Let's come back to this one later."}
_REASONS = {"go-back": "Go back to", "continue": "Go on with", "new": "Ready to learn"}
_REASONS |= {"review": "Review", "retry": "Try again", "learned": "Keep fresh"}


def _read() -> str | None:
    """A line, or None at the end of the input."""
    click.echo("> ", nl=False, err=True)
    line = sys.stdin.readline()
    return line[: 2 * MOST_TYPED].strip() if line else None


def _is_live() -> bool:
    """Whether someone is typing. Answers piped in are one a line, with nothing to confirm."""
    return sys.stdin.isatty()


class Terminal:
    def __init__(self, room: Classroom, student: int) -> None:
        self._room, self._student = room, student

    def assess(self) -> bool:
        """Go on with the assessment that is under way. False if the input ends first."""
        work = self._room.work(self._student)
        if work.stage != "assessment":
            return True
        note(f'{self._room.course.title}\nType ? for "I don\'t know". Please do not guess.')
        return self._ask_all(work.question)

    def _ask_all(self, question: Question | None) -> bool:
        reply = None
        while question:
            if not (reply and reply.status == "check-again"):
                self._show(question)
            if (reply := self._take(question)) is None:
                return False
            if feedback := reply.feedback:
                note(feedback.text)
            if reply.solution:
                note(f"{_VERDICTS[reply.status]} {reply.solution.explanation.text}")
            if message := reply.message or _OUTCOMES.get(reply.outcome or ""):
                note(message)
            question = reply.next
        return True

    def _show(self, question: Question) -> None:
        if question.walk:
            note(f"\n{question.item}: {question.goal - question.reached} to go")
        else:
            note(f"\nQuestion {question.reached + 1} of at most {question.goal}")
        if (instance := self._room.instance(question)) is None:
            note(f"Ask a question on: {question.item}\nWas the answer right? Type y, n or ?.")
            return
        note(instance.prompt.text)
        for position, choice in enumerate(instance.choices):
            note(f"  ({chr(ord('a') + position)}) {choice.text}")
        note(instance.hint)
        if words := " or ".join(self._helps(question)):
            note(f"For help, type {words}.")

    def _helps(self, question: Question) -> dict[str, str]:
        helps = {"!hint": self._room.hint(question), "!lesson": self._room.lesson(question)}
        return {word: content.text for word, content in helps.items() if content}

    def _take(self, question: Question) -> Reply | None:
        seen = ""  # the text whose reading was last shown
        while (typed := _read()) is not None:
            typed = typed or seen
            if shown := self._helps(question).get(typed.casefold()):
                note(shown)
                continue
            given: str | Answer = DONT_KNOW if does_not_know(typed) else typed
            if question.is_own and given is not DONT_KNOW:
                if as_number(typed) not in (0, 1):
                    note("Type y, n or ?.")
                    continue
                given = bool(as_number(typed))
            reading = answering.reading(self._room, self._student, question.number, typed)
            if reading and typed != seen and given is not DONT_KNOW:
                note(f"Read as: {reading.text}")
                if _is_live():
                    note("Press Enter if that is what you mean, or type it again.")
                    seen = typed
                    continue
            reply = self._room.answer(self._student, question.number, given)
            if reply.status != "retype":
                return reply
            note(reply.message)
        return None

    def print_result(self) -> None:
        if standing := self._room.work(self._student).standing:
            edition = self._room.course
            say(f"\nYou can do {len(standing.state)} of {len(edition.area_of)} topics.")
            rows = [
                [area, len(standing.state.intersection(own)), len(own)]
                for area, own in edition.areas.items()
            ]
            say(str(Grid(["Area", "Can do", "Topics"], rows)))
            if listed := [[why, item] for item, why in self._next_steps().items()]:
                say(f"\n{Grid([], listed, 'What to do next')}")

    def _next_steps(self) -> dict[str, str]:
        """By topic, in the order to offer them: why."""
        return {step.item: _REASONS[step.kind] for step in outlook(self._room, self._student).steps}

    def learn(self) -> None:
        """Until the student stops, or nothing is left."""
        room = self._room
        while self._ask_all((work := room.work(self._student)).question) and work.standing:
            if work.question:
                continue  # a walk has just ended, and the choices have changed
            steps, teachable = self._next_steps(), room.course.with_questions
            choices = [item for item in steps if item in teachable or not teachable]
            if not choices:
                note("\nThere is nothing more to learn here.")
                return
            numbered = {str(number): item for number, item in enumerate(choices, 1)}
            lines = (f"{number:>3}. {steps[item]}: {item}" for number, item in numbered.items())
            note("\n" + "\n".join(lines))
            typed: str | None = "?"
            while typed and typed not in numbered:
                note("Type the number of a topic to learn, or just Enter to stop.")
                typed = _read()
            if not typed:
                return
            room.begin_walk(self._student, numbered[typed])
