"""Runs the rules of a QTI 2 question: those that draw its values, and those that mark it."""

import math
import operator
from collections.abc import Callable, Iterable
from random import Random
from typing import Any
from xml.etree.ElementTree import Element

from items.importers.numbers import number, rounded, rounded_to_figures, written
from kst.errors import KstError

MOST_STEPS = 300_000  # for all the variants of one question
MOST_DRAWS = 100  # to meet the constraints once


def _each(function: Callable[..., Any]) -> Callable[..., Any]:
    """Of single values and lists alike."""
    return lambda *values: function(_flat(values))


def _flat(values: Iterable[Any]) -> list[Any]:
    return [one for own in values for one in (own if isinstance(own, list) else [own])]


# Each of these is NULL if an operand is.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "sum": _each(sum),
    "product": _each(lambda values: math.prod(map(float, values))),
    "min": _each(min),
    "max": _each(max),
    "gcd": _each(lambda values: math.gcd(*map(int, values))),
    "lcm": _each(lambda values: float(math.lcm(*map(int, values)))),
    "subtract": operator.sub,
    "divide": operator.truediv,
    "power": math.pow,
    "integerDivide": operator.floordiv,
    "integerModulus": lambda a, b: float(a) % b,
    "truncate": math.trunc,
    "round": lambda value: math.floor(value + 0.5),
    "integerToFloat": float,
    "match": operator.eq,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "not": operator.not_,
    "member": lambda value, values: value in values,
}
_AS_IN_PYTHON = "sin cos tan asin acos atan atan2 sinh cosh tanh exp floor ceil"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _AS_IN_PYTHON.split()},
    "abs": abs,
    "ln": math.log,
    "log": math.log10,
    "toDegrees": math.degrees,
    "toRadians": math.radians,
}
_COMPARING = "match", "stringMatch", "equal", "equalRounded"
_BOUNDS = "lt", "lte", "gt", "gte"
_SETTING = "setTemplateValue", "setOutcomeValue", "setCorrectResponse", "setDefaultValue"


class _StopError(Exception):
    """A rule ends the run."""


class _DrawAgainError(Exception):
    """A constraint on the values does not hold."""


def parsed(text: str | None, base_type: str | None) -> Any:
    text = (text or "").strip()
    if base_type in ("integer", "float"):
        return float(number(text))
    return text in ("true", "1") if base_type == "boolean" else text


def _declared(declaration: Element, tag: str) -> Any:
    values = [parsed(own.text, declaration.get("baseType")) for own in declaration.findall(tag)]
    is_single = declaration.get("cardinality", "single") == "single"
    return (values[0] if is_single else values) if values else None


class Rules:
    def __init__(self, item: Element, response: Element) -> None:
        self._item, self._response = item, response
        self._name = response.get("identifier", "")
        self._random, self._steps = Random(0).random, 0
        self._drawn: dict[str, Any] = {}
        self.variables: dict[str, Any] = {}
        self.correct: Any = None

    def draw(self) -> None:
        """Go on to the next variant."""
        for _ in range(MOST_DRAWS):
            self.correct = _declared(self._response, "correctResponse/value")
            self.variables = {
                own.get("identifier", ""): _declared(own, "defaultValue/value")
                for own in self._item
                if own.tag in ("templateDeclaration", "outcomeDeclaration")
            }
            self._spend(len(self._item))
            try:
                self._run_all("templateProcessing")
            except _DrawAgainError:
                continue
            self._drawn = self.variables
            return
        raise KstError(f"No draw in {MOST_DRAWS} met the constraints on its values.")

    def score(self, response: Any) -> float:
        """Mark a response. `variables` then holds the outcomes, which decide the feedback."""
        self._spend(len(self._item))
        self.variables = self._drawn | {self._name: response}
        for own in self._item.iterfind("outcomeDeclaration"):
            if own.get("baseType") in ("integer", "float") and own.get("cardinality") == "single":
                name = own.get("identifier", "")
                self.variables[name] = self.variables[name] or 0.0
        processing = self._item.find("responseProcessing")
        if processing is not None and len(processing):
            self._run_all("responseProcessing")
            if isinstance(score := self.variables.get("SCORE"), int | float):
                return float(score)
        elif processing is not None and "map_response" in processing.get("template", ""):
            return self._mapped()
        return float(response == self.correct)

    def named_answers(self) -> list[tuple[Any, str]]:
        """Each value that the rules compare a typed answer with, and the tolerance."""
        self.variables = dict(self._drawn)
        base_type = self._response.get("baseType")
        answers = [] if self.correct is None else [(self.correct, "")]
        entries = self._response.iter("mapEntry")
        answers += [(parsed(own.get("mapKey"), base_type), "") for own in entries]
        for parent in self._item.iterfind("responseProcessing//"):
            if parent.tag in _COMPARING and (other := self._compared(parent)) is not None:
                if (value := self._value(other)) is not None:
                    answers.append(self._with_tolerance(parent, value))
            elif bounds := [own for own in parent if own.tag in _BOUNDS]:
                others = [self._compared(own) for own in bounds]
                ends = [self._value(own) for own in others if own is not None]
                if ends and (len(ends) != 2 or parent.tag != "and" or None in ends):
                    raise KstError("Its right answers are not a number or one range.")
                if ends:
                    answers.append((sum(ends) / 2, written(abs(ends[1] - ends[0]) / 2)))
            elif self._compared(parent) is not None and parent.tag not in ("member", *_BOUNDS):
                raise KstError(f"Its rules put the answer through <{parent.tag}>.")
        tolerated = [value for value, tolerance in answers if tolerance]
        return [own for own in answers if own[1] or own[0] not in tolerated]

    def _compared(self, test: Element) -> Element | None:
        """The other of two operands, if one is the response."""
        others = [
            own for own in test if (own.tag, own.get("identifier")) != ("variable", self._name)
        ]
        return others[0] if len(test) == 2 and len(others) == 1 else None

    def _with_tolerance(self, test: Element, value: Any) -> tuple[Any, str]:
        if test.tag == "equalRounded":
            centre = self._rounded(test, value)
            return float(centre), written(5 * 10.0 ** (int(centre.as_tuple().exponent) - 1))
        mode = test.get("toleranceMode", "exact")
        if test.tag != "equal" or mode == "exact":
            return value, ""
        sizes = {self._setting(own) for own in test.get("tolerance", "").split()}
        if len(sizes) != 1:
            raise KstError("Its tolerance differs above and below the answer.")
        return value, written(sizes.pop()) + "%" * (mode == "relative")

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise KstError(f"Its rules take over {MOST_STEPS:,} steps.")

    def _run_all(self, tag: str) -> None:
        try:
            self._run(self._item.iterfind(f"{tag}/*"))
        except _StopError:
            return

    def _run(self, rules: Iterable[Element]) -> None:
        for rule in rules:
            if rule.tag in _SETTING and len(rule) == 1:
                value = self._value(rule[0])
                if rule.tag == "setCorrectResponse":
                    self.correct = value
                else:
                    self.variables[rule.get("identifier", "")] = value
            elif rule.tag in ("templateCondition", "responseCondition"):
                for branch in rule:
                    is_else = branch.tag.endswith("Else")
                    if is_else or self._value(branch[0]):
                        self._run(branch if is_else else branch[1:])
                        break
            elif rule.tag == "templateConstraint":
                if not self._value(rule[0]):
                    raise _DrawAgainError
            elif rule.tag in ("exitTemplate", "exitResponse"):
                raise _StopError
            else:
                raise KstError(f"Its rules use <{rule.tag}>, which has no counterpart here.")

    def _setting(self, text: str) -> float:
        """An attribute that is a number or names a variable."""
        name = text.strip("{}")
        return float(self.variables[name] if name in self.variables else number(text))

    def _rounded(self, rule: Element, value: float) -> Any:
        figures = int(self._setting(rule.get("figures", "")))
        by_places = rule.get("roundingMode") == "decimalPlaces"
        return (rounded if by_places else rounded_to_figures)(value, figures)

    def _mapped(self) -> float:
        response, base_type = self.variables[self._name], self._response.get("baseType")
        for entry in self._response.iter("mapEntry"):
            self._spend(1)
            if _alike(entry, parsed(entry.get("mapKey"), base_type), response):
                return float(number(entry.get("mappedValue")))
        mapping = self._response.find("mapping")
        return 0 if mapping is None else float(number(mapping.get("defaultValue", "0")))

    def _value(self, rule: Element) -> Any:
        operands = [self._value(own) for own in rule]
        self._spend(1 + sum(len(own) for own in operands if isinstance(own, list | str)) // 4)
        try:
            return self._apply(rule, operands)
        except ArithmeticError:
            return None

    def _apply(self, rule: Element, operands: list[Any]) -> Any:
        name = rule.get("identifier", "")
        match rule.tag:
            case "baseValue":
                return parsed(rule.text, rule.get("baseType"))
            case "variable":
                return self.variables.get(name)
            case "default":
                return self._drawn.get(name)
            case "correct":
                return self.correct
            case "mapResponse":
                return self._mapped()
            case "null":
                return None
            case "isNull":
                return operands[0] in (None, "", [])
            case "multiple" | "ordered":
                return [own for own in _flat(operands) if own is not None]
            case "and" | "or":
                return all(operands) if rule.tag == "and" else any(operands)
            case "mathConstant":
                return {"pi": math.pi, "e": math.e}[rule.get("name", "")]
            case "randomInteger" | "randomFloat":
                low, high = (self._setting(rule.get(end, "0")) for end in ("min", "max"))
                if rule.tag == "randomFloat":
                    return low + (high - low) * self._random()
                step = self._setting(rule.get("step", "1"))
                return low + step * int(self._random() * ((high - low) // step + 1))
            case _ if None in operands and rule.tag != "customOperator":
                return None
            case "random":
                return operands[0][int(self._random() * len(operands[0]))]
            case "index":
                return operands[0][int(self._setting(rule.get("n", ""))) - 1]
            case "roundTo":
                return float(self._rounded(rule, operands[0]))
            case "equalRounded":
                return self._rounded(rule, operands[0]) == self._rounded(rule, operands[1])
            case "equal":
                size = self._with_tolerance(rule, None)[1] or "0"
                margin = float(size.rstrip("%")) * (abs(operands[0]) / 100 if "%" in size else 1)
                return abs(operands[0] - operands[1]) <= margin
            case "stringMatch" if rule.get("substring") != "true":
                return _alike(rule, *operands)
            case "mathOperator" if rule.get("name") in _FUNCTIONS:
                return _FUNCTIONS[rule.get("name", "")](*operands)
            case tag if tag in _OPERATORS:
                return _OPERATORS[tag](*operands)
        raise KstError(f"Its rules use <{rule.tag}>, which has no counterpart here.")


def _alike(rule: Element, first: Any, second: Any) -> bool:
    if rule.get("caseSensitive") == "false":
        return str(first).casefold() == str(second).casefold()
    return bool(first == second)
