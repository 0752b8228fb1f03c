"""Reading other tools' numbers, and writing them as a student would type them."""

from decimal import ROUND_HALF_UP, Context, Decimal

from kst.errors import KstError


def number(text: str | None) -> Decimal:
    """A number of the source, which a double must be able to hold."""
    try:
        value = Decimal((text or "").strip())
        if value.is_finite() and abs(value.adjusted()) < 300:
            return value
    except ArithmeticError:
        pass
    raise KstError(f"{(text or '').strip()[:40]!r} stands where a number should be.")


def written(value: float | Decimal, digits: int = 14) -> str:
    """A number as a student would type it. 14 digits hide the rounding errors of a double.

    >>> written(0.1 + 0.2), written(Decimal("1200.0")), written(6.02e23), written(-1e-9)
    ('0.3', '1200', '6.02e23', '-1e-9')
    """
    own = Decimal(f"{value:z.{digits - 1}e}").normalize()
    is_exact = abs(float(value)) < (10**30 if isinstance(value, Decimal) else 2**53)
    if is_exact and digits == 14 and value == int(value) != own:  # a long whole number
        return str(int(value))
    return f"{own:f}" if -7 < own.adjusted() < 15 else f"{own:e}".replace("+", "")


def middle_and_tolerance(low: Decimal, high: Decimal) -> tuple[str, str]:
    if high < low:
        raise KstError(f"Its range of answers, from {low} to {high}, is empty.")
    return written((low + high) / 2), written((high - low) / 2)


def key_text(value: float, tolerance: str) -> str:
    """A worked-out answer, without the digits that move it by under 0.1% of its tolerance."""
    if written(value, 9) == written(value):  # it ends, so the edges of its range can be typed
        return written(value)
    margin = float(number(tolerance.rstrip("%") or "0"))
    margin *= abs(value) / 100 if tolerance.endswith("%") else 1
    texts = (written(value, digits) for digits in range(4, 14))
    return next((t for t in texts if abs(float(t) - value) <= margin / 1000), written(value))


def rounded(value: float, places: float = 0) -> Decimal:
    """A half goes away from zero."""
    step = Decimal(1).scaleb(-int(places))
    return Decimal(written(value, 15)).quantize(step, ROUND_HALF_UP, Context(prec=400))


def rounded_to_figures(value: float, figures: int) -> Decimal:
    return rounded(value, max(figures, 1) - 1 - Decimal(written(value)).adjusted())
