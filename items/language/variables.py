"""A question's `let` and `where`: draw the variables until the conditions hold."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from items.language.expression import Assign, Expression, blaming, parse, target, translate
from items.language.filling import Filling
from kst.errors import KstError

MOST_TRIES = 2_000


@dataclass
class _Step:
    assign: Assign
    value: Expression
    conditions: list[Expression] = field(default_factory=list)


class Variables:
    """Each condition is tested as soon as its variables have values, so it guards later lines."""

    def __init__(self, let: str, where: str) -> None:
        self.names: dict[str, int] = {}  # the step that sets each
        self._steps: list[_Step] = []
        with blaming("'let'"):
            for statement in parse(let):
                self._add_step(statement)
        with blaming("'where'"):
            for statement in parse(where):
                self._add_condition(statement)
        self._cost = len(let + where) // 20

    def _add_step(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.Assign) or len(statement.targets) != 1:
            raise KstError("Write each line as name = value. Conditions go in 'where'.")
        value = translate(statement.value, self.names)
        names, assign = target(statement.targets[0])
        for name in names:
            if name in self.names:
                raise KstError(f"{name!r} is given a value twice. Use a new name.")
            self.names[name] = len(self._steps)
        self._steps.append(_Step(assign, value))

    def _add_condition(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.Expr):
            raise KstError("Write conditions, such as a < b or a == b. Values go in 'let'.")
        condition = translate(statement.value, self.names)
        used = {n.id for n in ast.walk(statement) if isinstance(n, ast.Name)} & self.names.keys()
        if not used:
            raise KstError("A condition must use a variable from 'let'.")
        self._steps[max(self.names[name] for name in used)].conditions.append(condition)

    def draws(self, filling: Filling) -> Iterator[None]:
        """Stop at each draw that meets the conditions, with its values in the filling."""
        with blaming("'let' and 'where'"):
            for _ in range(MOST_TRIES):
                filling.spend(self._cost)
                for step in self._steps:
                    step.assign(filling, step.value(filling))
                    if not all(condition(filling) for condition in step.conditions):
                        break
                else:
                    yield
        raise KstError(
            f"No draw in {MOST_TRIES:,} met 'where' and made the choices all differ. "
            "Loosen the conditions, or compute the values so that they hold."
        )
