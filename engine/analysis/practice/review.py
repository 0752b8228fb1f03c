"""The questions to review: those whose answers do not follow mastery of their item."""

import numpy as np
import pandas as pd

from kst.bits import Floats
from kst.responses import Responses
from kst.statistics import wilson

_STRICT = 3.5  # standard errors, since a log has thousands of questions
_FEWEST_ANSWERS = 20
_LIKELY, _UNLIKELY = 0.6, 0.4  # chances of success on the item's average question
_SELDOM, _NEARLY_ALWAYS = 0.25, 0.85

CURES = {
    "backward": "Check its key first: it may mark a common mistake as right.",
    "failed by masters": "Check its key. If that is right, it belongs to a harder item.",
    "given away": "Check that it cannot be guessed. Otherwise it belongs to an easier item.",
}


def questions_to_review(responses: Responses, expected: Floats) -> pd.DataFrame:
    """A row each, the worst first. `expected` is each answer's chance on an average question."""
    question = np.full(len(expected), -1) if responses.question is None else responses.question
    right, strong, weak = responses.correct, expected >= _LIKELY, expected <= _UNLIKELY
    terms = {"answers": 1, "right": right, "x": expected, "xx": expected**2, "xy": expected * right}
    terms |= {
        "strong": strong,
        "strong_right": strong & right,
        "weak": weak,
        "weak_right": weak & right,
    }
    sums = pd.DataFrame(terms).groupby([responses.item, question]).sum()
    sums = sums[(sums.answers >= _FEWEST_ANSWERS) & (sums.index.get_level_values(1) >= 0)]
    share = sums.right / sums.answers
    variance = (sums.xx - sums.x**2 / sums.answers) * share * (1 - share)
    is_backward = sums.xy - sums.x * share < -_STRICT * np.sqrt(variance.clip(lower=1e-9))
    signs = {
        "backward": is_backward,
        "failed by masters": wilson(sums.strong_right, sums.strong, _STRICT)[1] < _SELDOM,
        "given away": wilson(sums.weak_right, sums.weak, _STRICT)[0] > _NEARLY_ALWAYS,
    }
    rows: dict[tuple[int, int], list[object]] = {}
    for sign, is_flagged in signs.items():
        for (item, at), own in sums[is_flagged].sort_values("answers", ascending=False).iterrows():
            names = responses.items[item], responses.questions[at]
            rows.setdefault(
                (item, at), [*names, sign, int(own.answers), _reason(sign, own), CURES[sign]]
            )
    columns = ["item", "question", "sign", "answers", "reason", "cure"]
    return pd.DataFrame(list(rows.values()), columns=columns)


def _reason(sign: str, own: "pd.Series[float]") -> str:
    if sign == "backward":
        return f"The better students do on its item, the worse on it ({own.answers:,.0f} answers)."
    side, outcome = ("weak", "fail") if sign == "given away" else ("strong", "succeed")
    share = own[f"{side}_right"] / own[side]
    return f"Of {own[side]:,.0f} answers by students likely to {outcome}, {share:.0%} were right."
