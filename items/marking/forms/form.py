"""What a form is: a way to read an answer, and a way to compare two."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from items.marking.forms.precision import Precision
from items.marking.syntax.tokens import Notation
from items.marking.syntax.tree import Node

WORK_IT_OUT = "Work it out, and type only the result."

_AS_COPIED = str.maketrans({" ": "", "*": "", "÷": "/", ",": ""})


@dataclass(frozen=True, slots=True)
class Setting:
    """What reading may know of the question. The texts are tidied."""

    answer: str
    unit: str
    prompt: str
    notation: Notation
    precision: Precision

    def is_copied(self, text: str) -> bool:
        """Whether the text is a whole formula of the question, and not just the key."""
        wanted = text.translate(_AS_COPIED)
        if wanted not in self.prompt.translate(_AS_COPIED):
            return False
        spelled = "[ *,]*".join("[/÷]" if c == "/" else re.escape(c) for c in wanted)
        alone = rf"(?<![\w^/(√.+*÷=<>-])(?<![-+*/÷=<>] ){spelled}(?![\w^()]|\.\d| ?[-+*/÷<>])"
        return wanted != self.answer.translate(_AS_COPIED) and bool(re.search(alone, self.prompt))


@dataclass(frozen=True, slots=True)
class Answer:
    """A text once it is read. The author's and the student's are read alike."""

    value: Any
    flaw: str = ""  # what to tell a student who has the right value in this way of writing it
    tree: Node | None = None  # if the student should see how it was read


def _same_value(key: Any, typed: Any, setting: Setting) -> bool:
    return bool(key == typed)


@dataclass(frozen=True, slots=True)
class Form:
    read: Callable[[str, Setting], Answer]
    hint: str  # has no example, which might happen to be the answer
    same: Callable[[Any, Any, Setting], bool] = _same_value
    is_symbolic: bool = False  # its answers may hold letters, powers and roots
