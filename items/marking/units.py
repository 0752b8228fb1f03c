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
    ("c", "cup", "cent", "¢"),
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
    ("2", "sq", "square", "squared"),
    ("3", "cu", "cubic", "cubed"),
    ("per", "/", "a", "an", "each"),
]
_USUAL = {spelling: spellings[0] for spellings in _SPELLINGS for spelling in spellings}
# After a number these change its value: "3 hundred" is not 3.
_MULTIPLIER = re.compile(
    "(ten|hundred|thousand|[mb]illion)(th)?|half|halve|third|quarter|dozen|negative|minu"
    "|(four|fif|six|seven|eigh|nin|twelf)th"
)


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W\d]+|[^\s.^]", text.replace("mph", "mi per h"))
    singular = [re.sub(r"(?<=ch|sh)es$|(?<=x)es$|(?<=\w\w)s$", "", word) for word in words]
    return {_USUAL.get(word, word) for word in singular}


def fits(typed: str, unit: str, prompt: str) -> bool:
    """Whether the words after a number are the question's unit, or words from the question.

    >>> fits("square centimeters", "cm^2", ""), fits("m", "cm", "2 m is how many cm?")
    (True, False)
    """
    words = _words(typed)
    if not re.match(r"[^\W\d]|[%°¢$\"']", typed):
        return False
    allowed = _words(unit)
    if words <= allowed:
        return not allowed & {"2", "3"} or bool(words & {"2", "3"})
    asked = {word for word in _words(prompt) if len(word) > 1 and not _MULTIPLIER.fullmatch(word)}
    if unit:
        asked -= {*_USUAL.values()} - {"per"}
    else:  # a lone letter is a unit where it follows a number, and elsewhere a variable
        asked |= _words(" ".join(re.findall(r"(?<=\d )[^\W\d]+|[$°]", prompt))) & {*"mglhsc$°"}
    return words - allowed <= {word for word in asked if not word.isdigit()}
