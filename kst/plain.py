"""Results as plain data for JSON, and as text for people."""

import math
import os
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from typing import Any


def plain(value: Any) -> Any:
    """Dicts, lists, text and finite numbers. What is undefined becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | Set):
        return [plain(inner) for inner in (sorted(value) if isinstance(value, Set) else value)]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if is_dataclass(value) and not hasattr(value, "parts"):  # a result has its own `to_dict`
        return plain(fields_of(value))
    if hasattr(value, "columns"):  # a DataFrame, with its index if that has a name
        return plain((value.reset_index() if value.index.name else value).to_dict("records"))
    return plain(value.to_dict() if hasattr(value, "to_dict") else value.tolist())


def fields_of(value: Any) -> dict[str, Any]:
    """A dataclass's public fields, by name."""
    return {own.name: getattr(value, own.name) for own in fields(value) if own.name[0] != "_"}


def shown(value: Any, digits: int = 3) -> str:
    value = plain(value)
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:z,.{digits}f}"
    return (
        ", ".join(shown(inner, digits) for inner in value)
        if isinstance(value, list)
        else str(value)
    )
