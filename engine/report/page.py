"""What all reports share: one HTML file with its style and charts inside it."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from kst.errors import counted
from kst.plain import shown


def render(package: str, template: str, **context: Any) -> str:
    """A template of `package`, which may use the shared ones."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("engine.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    environment.filters["counted"] = counted
    return environment.get_template(template).render(context)
