"""A question's name, which comes from what it asks and so outlasts its place in a course."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

_DEFINING = "let", "where", "text", "figure", "choices", "answer"


def name_of(question: Mapping[str, Any]) -> str:
    text = json.dumps({key: question[key] for key in _DEFINING if key in question}, default=str)
    return "q" + hashlib.sha256(text.encode()).hexdigest()[:10]


def question_names(topic: Mapping[str, Any]) -> frozenset[str]:
    """Those of a topic's questions."""
    return frozenset(name_of(own) for own in topic.get("question", ()) if isinstance(own, Mapping))
