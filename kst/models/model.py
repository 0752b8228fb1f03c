"""A structure with a prior and error rates: all that an assessment needs."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from kst.answers import Answers, answer_pairs
from kst.bits import Floats
from kst.errors import KstError
from kst.inference.belief import Belief
from kst.models.posterior import Posterior
from kst.models.priors import PriorLike, as_prior, prior_from_dict
from kst.models.rates import CARELESS, DONT_KNOW_STRENGTH, GUESS, ByItem, Rates, by_item, require
from kst.responses import Responses, ResponsesLike, as_responses
from kst.structures.structure import State, Structure

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


class Model:
    """A prior over the states, and answers that are independent given the state and the class.

    `careless` is P(wrong | mastered) and `guess` is P(right | not mastered). `dont_know` says how
    many times stronger than a wrong answer "I don't know" counts against mastery. Each is one
    number, a mapping by item (other items keep the default), or an array by class and item.
    `prior` is "depth", "uniform" or, on a list of states, a mapping from state to probability.

    >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
    >>> round(model.posterior([("b", True)])["a"], 3)
    0.909
    """

    def __init__(
        self,
        structure: Structure,
        careless: ByItem = CARELESS,
        guess: ByItem = GUESS,
        *,
        prior: PriorLike = "depth",
        dont_know: ByItem = DONT_KNOW_STRENGTH,
        fitted: bool = False,
    ) -> None:
        if not isinstance(structure, Structure):
            raise KstError(f"A model needs a Structure, not a {type(structure).__name__}.")
        self.structure = structure
        self.prior = as_prior(structure, prior)
        self.rates = Rates(structure.domain, len(self.prior.weights), careless, guess, dont_know)
        self.fitted = fitted
        self.prior_belief  # noqa: B018 - a bad prior is refused now, not at the first question

    @classmethod
    def from_factors(
        cls,
        structure: Structure,
        right: ByItem = 35.0,
        wrong: ByItem = 5.0,
        dont_know: ByItem | None = None,
        *,
        prior: PriorLike = "depth",
    ) -> Self:
        """The classical multiplicative rule, which is Bayes' rule under the rates that it implies.

        An answer multiplies the states that agree with it by its factor. The factor for
        "I don't know" is ten times that for a wrong answer unless it is given.

        >>> model = Model.from_factors(Structure.from_prerequisites([("a", "b")]), 35, 5, 50)
        >>> round(model.careless["a"], 3), round(model.guess["a"], 3)
        (0.195, 0.023)
        """
        domain = structure.domain
        up, down = by_item(domain, right, 35, "right"), by_item(domain, wrong, 5, "wrong")
        require(
            domain,
            (up > 1) & (down > 1) & np.isfinite(up * down),
            "Update factors must be finite and above 1",
        )
        strength = np.full_like(down, DONT_KNOW_STRENGTH)
        if dont_know is not None:
            stated = by_item(domain, dont_know, np.nan, "dont_know")
            strength = np.where(np.isnan(stated), strength, stated / down)
        careless, guess = (up - 1) / (up * down - 1), (down - 1) / (up * down - 1)
        return cls(structure, careless, guess, prior=prior, dont_know=strength)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, which `from_dict` reads back."""
        return {
            "format": FORMAT,
            "structure": self.structure.to_dict(),
            "prior": self.prior.to_dict(),
            "rates": self.rates.to_dict(),
            "fitted": self.fitted,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if data["format"] != FORMAT:
            raise KstError(f"The model has format {data['format']}. Upgrade kst-engine to read it.")
        structure, prior = Structure.from_dict(data["structure"]), prior_from_dict(data["prior"])
        return cls(structure, prior=prior, fitted=data["fitted"], **data["rates"])

    def __getstate__(self) -> dict[str, Any]:
        # Workers rebuild the belief in less time than it takes to send it.
        return {name: value for name, value in vars(self).items() if name != "prior_belief"}

    def __repr__(self) -> str:
        return f"<Model of {len(self.structure.items)} items>"

    @property
    def careless(self) -> dict[str, float]:
        """Each item's careless rate, averaged over the classes."""
        return self._class_average(self.rates.careless)

    @property
    def guess(self) -> dict[str, float]:
        """Each item's guess rate, averaged over the classes."""
        return self._class_average(self.rates.guess)

    def _class_average(self, rates: Floats) -> dict[str, float]:
        return self.by_name(rates[0] if len(rates) == 1 else self.prior.weights @ rates)

    def by_name(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.structure.items, values.tolist(), strict=True))

    @cached_property
    def prior_belief(self) -> Belief:
        """Shared by all students: copy it before weighing it."""
        return self.prior.belief(self.structure.family)

    def given(self, answers: "Answers | pd.Series[Any]" = ()) -> Posterior:
        """A posterior that takes further answers one at a time."""
        posterior = Posterior(self.structure, self.rates, self.prior_belief.copy())
        for item, answer in answer_pairs(answers):
            posterior.observe(self.structure.domain.position(item), answer)
        return posterior

    @overload
    def posterior(self, answers: ResponsesLike) -> "pd.DataFrame": ...
    @overload
    def posterior(self, answers: Answers = ()) -> dict[str, float]: ...
    def posterior(self, answers: Any = ()) -> Any:
        """P(mastered) by item, given (item, answer) pairs or, person by person, responses."""
        return self._for_each_person(answers, Posterior.mastery)

    @overload
    def predict(self, answers: ResponsesLike) -> "pd.DataFrame": ...
    @overload
    def predict(self, answers: Answers = ()) -> dict[str, float]: ...
    def predict(self, answers: Any = ()) -> Any:
        """P(a right answer) by item, given answers as for `posterior`."""
        items = np.arange(len(self.structure.items))
        return self._for_each_person(answers, lambda posterior: posterior.success(items))

    def _for_each_person(self, answers: Any, result: Callable[[Posterior], Floats]) -> Any:
        if not _is_many(answers):
            return self.by_name(result(self.given(answers)))
        import pandas as pd

        rows = [result(posterior) for posterior in self._given_each(answers)]
        index = list(answers.people) if isinstance(answers, Responses) else answers.index
        return pd.DataFrame(rows, index, list(self.structure.items), dtype=float)

    def _given_each(self, many: ResponsesLike) -> Iterable[Posterior]:
        responses = as_responses(many).on(self.structure.items)
        return (self.given(responses.pairs(person)) for person in range(len(responses)))

    def log_likelihood(self, answers: "Answers | ResponsesLike") -> float:
        """The log of the probability of one person's answers, or of many people's."""
        given: Any = answers
        people = self._given_each(given) if _is_many(given) else [self.given(given)]
        return sum(posterior.belief.log_total() for posterior in people)

    def state_probability(self, state: Iterable[str], answers: Answers = ()) -> float:
        """The probability of exactly this state: its prior, or its posterior after some answers."""
        family, notions = self.structure.family, self.structure.state_mask(state)
        belief = self.given(answers).belief
        return float(np.exp(belief.log_probability(self.prior.leaves(family, notions))))

    def sample(self, count: int, seed: int | None = None) -> list[State]:
        """States drawn from the prior."""
        states = self.prior_belief.sample(count, np.random.default_rng(seed))
        return self.structure.named_rows(states)


def _is_many(answers: object) -> bool:
    return isinstance(answers, Responses) or hasattr(answers, "columns")
