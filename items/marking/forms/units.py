"""The unit that a student may type after a number."""

import re

# The first of each is the usual spelling. A plural in -s needs no entry.
_SPELLINGS = [
    ("mm", "millimeter", "millimetre"),
    ("cm", "centimeter", "centimetre"),
    ("m", "meter", "metre"),
    ("km", "kilometer", "kilometre"),
    ("in", "inch", '"'),
    ("ft", "foot", "feet", "'"),
    ("yd", "yard"),
    ("mi", "mile"),
    ("g", "gram"),
    ("kg", "kilogram"),
    ("oz", "ounce"),
    ("lb", "pound"),
    ("ml", "milliliter", "millilitre"),
    ("l", "liter", "litre"),
    ("cup",),
    ("¢", "cent"),
    ("pt", "pint"),
    ("qt", "quart"),
    ("gal", "gallon"),
    ("s", "sec", "second"),
    ("min", "minute"),
    ("h", "hr", "hour"),
    ("$", "dollar"),
    ("%", "percent"),
    ("°", "deg", "degree"),
    ("f", "fahrenheit"),
    ("celsius", "centigrade"),
    ("rad", "radian"),
    ("mg", "milligram"),
    ("n", "newton"),
    ("j", "joule"),
    ("w", "watt"),
    ("v", "volt"),
    ("hz", "hertz"),
    ("ohm",),
    ("pa", "pascal"),
    ("mol", "mole"),
    ("day",),
    ("wk", "week"),
    ("yr", "year"),
    ("2", "sq", "square", "squared"),
    ("3", "cu", "cubic", "cubed"),
    ("per", "/", "a", "an", "each", "every"),
]
_USUAL = {spelling: spellings[0] for spellings in _SPELLINGS for spelling in spellings}
_MODIFIERS = {"2", "3", "per"}
_MEASURES = {*_USUAL.values()} - _MODIFIERS
_SHORT_RATES = {"mph": "mi per h", "kph": "km per h", "mpg": "mi per gal"}
# Where case tells units apart: MW is not mW, and Nm is not nm.
_CAPITALS = {r"\bM(?=(?:[WVJNAΩgm]|Pa|Hz|eV)\b)": "mega", r"\bNm\b": "N m", "Ω": "ohm"}
_MOST_UNIT = 40  # characters
# After a number these change its value: "3 hundred" is not 3.
_MULTIPLIER = re.compile(
    "(ten|hundred|thousand|[mb]illion)(th)?|half|halve|third|quarter|dozen|negative|minu"
    "|(four|fif|six|seven|eigh|nin|twelf)th"
)


def words(text: str) -> list[str]:
    """The words of a unit, each in its usual spelling.

    >>> words("Square Feet/hr")
    ['2', 'ft', 'per', 'h']
    """
    if not text:
        return []
    for symbol, spelled in _CAPITALS.items():
        text = re.sub(symbol, spelled, text)
    text = re.sub(r"mph|kph|mpg", lambda short: _SHORT_RATES[short[0]], text.casefold())
    text = re.sub(r"([^\W\d]+) ?\^\(?-([123])\)?", r"per \1 \2", text).replace(" 1", " ")
    found = re.findall(r"[^\W\d]+|[^\s.^*]", text)
    singular = [re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<=\w\w)(?<!s|u)s$", "", w) for w in found]
    return [_USUAL.get(word, word) for word in singular]


def is_measure(text: str) -> bool:
    """Whether the text is a unit of measure, such as cm² or miles per hour."""
    found = set(words(text))
    return bool(found & _MEASURES) and found - {"c"} <= _MEASURES | _MODIFIERS


def _sides(unit: list[str]) -> list[set[str]]:
    """The words before and after "per"."""
    cut = unit.index("per") if "per" in unit else len(unit)
    return [set(unit[:cut]), set(unit[cut + 1 :])]


def _is_same(typed: list[str], unit: list[str]) -> bool:
    """A word may be left out, as in "°" for "°F", if the measure stays what it is."""
    short_for = next((word for word in unit if word in ("cup", "¢", "celsius")), "c")
    typed = [short_for if word == "c" else word for word in typed]
    unit = ["celsius" if word == "c" and "celsius" in typed else word for word in unit]
    (top, bottom), (wanted_top, wanted_bottom) = _sides(typed), _sides(unit)
    if not top <= wanted_top or top & _MODIFIERS != wanted_top & _MODIFIERS:
        return False
    if not bottom and not wanted_top & _MEASURES - {"$"}:  # "5 apples", for apples per box
        return True
    return bottom == wanted_bottom and (
        top >= wanted_top & _MEASURES or "°" in wanted_top or not top
    )


def fits(typed: str, unit: str, prompt: str) -> bool:
    """Whether the words after a number are the question's unit, or words from the question.

    >>> fits("square centimeters", "cm^2", ""), fits("m", "cm", "2 m is how many cm?")
    (True, False)
    """
    if not re.match(r"[^\W\d]|[%°¢$\"']", typed):
        return False
    given, wanted = words(typed), words(unit)
    if unit and _is_same(given, wanted):
        return True
    asked = {w for w in words(prompt) if len(w) > 1 and not _MULTIPLIER.fullmatch(w)}
    if unit:
        rest = [word for word in given if word in wanted or word not in asked - _MEASURES]
        measures = [word for word in rest if word != "per"]
        return not measures or _is_same(rest, wanted) or _is_same(measures, wanted)
    # A lone letter is a unit where it follows a number, and elsewhere a variable.
    lone = words(" ".join(re.findall(r"(?<=\d )[^\W\d]+|[$°¢]", prompt)))
    asked |= {*lone} & {*"mglhsc$°¢"}
    if counted := re.search(r"(?i)how many (?:more )?([^\W\d]+)(?! per| an? )\b", prompt):
        [word, *_] = words(counted[1])
        asked = (asked - _MEASURES if word in _MEASURES else asked) | {word}
    return set(given) <= asked


def without_unit(text: str, unit: str, key: str) -> str:
    """An expression without the question's unit at its end, unless the key uses those letters."""
    if not unit:
        return text
    for start in re.finditer(r"(?<![^\W\d])[^\W\d]|(?<=[πi])[^\W\d]|[%°¢]", text):
        head, tail = text[: start.start()], text[start.start() :]
        is_apart = head.endswith(" ") or tail[0] not in key
        if head and is_apart and len(tail) <= _MOST_UNIT and fits(tail, unit, ""):
            return text if text == key else head.rstrip()
    return text
