"""A structure with a prior and error rates: all that an assessment needs."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from kst.answers import Answers, answer_pairs
from kst.bits import Bools, Floats, mask_of, members
from kst.checks import whole_number
from kst.errors import KstError, warn
from kst.inference.belief import Belief
from kst.models.outline import Grade, Outline, branches
from kst.models.posterior import Posterior
from kst.models.priors import ClassPrior, PriorLike, as_prior, prior_from_dict
from kst.models.rates import CARELESS, DONT_KNOW_STRENGTH, GUESS, ByItem, Rates, by_item, require
from kst.models.school import school_prior, weights_in_grade
from kst.models.thinning import largest_states, tractable
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family
from kst.structures.structure import State, Structure

if TYPE_CHECKING:
    import pandas as pd

    from kst.models.published import Parts

FORMAT = 1


class Model:
    """A prior over the states, and answers that are independent given the state and the class.

    `careless` is P(wrong | mastered) and `guess` is P(right | not mastered). `dont_know` says how
    many times stronger than a wrong answer "I don't know" counts against mastery. Each is one
    number, a mapping by item (other items keep the default), or an array by class and item.
    `prior` is "school", "depth", "uniform" or, on a list of states, a mapping from state to
    probability.

    `grades` maps items to their grades, and `areas` maps each area to its items. The "school"
    prior uses both, and an assessment checks each area that it credits. Where the prior is one of
    the three names and no areas are given, the graph's branches stand in for them.

    Where the prerequisites are too dense for a quick exact tree, the least informative ones are
    left out of it, with a warning, and `is_exact` is False. `tree="exact"` forbids that.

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
        prior: PriorLike = "school",
        grades: Mapping[str, Grade] | None = None,
        areas: Mapping[str, Iterable[str]] | None = None,
        dont_know: ByItem = DONT_KNOW_STRENGTH,
        fitted: bool = False,
        tree: "str | Family" = "auto",
    ) -> None:
        if not isinstance(structure, Structure):
            raise KstError(f"A model needs a Structure, not a {type(structure).__name__}.")
        self.structure = structure
        self.family = _tree_family(structure.family, tree)  # the one that inference runs on
        self.is_exact = self.family is structure.family
        self.outline = Outline(structure, grades, areas)
        if isinstance(prior, str):
            is_graded = self.outline.divides
            if areas is None:
                self.outline = Outline(structure, grades, branches(structure))
            if prior == "school":
                prior = school_prior(self.outline, self.family, is_graded)
        self.prior = as_prior(structure, self.family, prior)
        self.rates = Rates(structure.domain, self.prior.weights, careless, guess, dont_know)
        self.fitted = fitted
        self._by_level: dict[float, Self] = {}
        self.prior_belief  # noqa: B018 - a bad prior is refused now, not at the first question

    @classmethod
    def from_factors(
        cls,
        structure: Structure,
        right: ByItem = 35.0,
        wrong: ByItem = 5.0,
        dont_know: ByItem | None = None,
        *,
        prior: PriorLike = "school",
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

    def with_rates(self, careless: ByItem | None = None, guess: ByItem | None = None) -> Self:
        """The same model with other rates."""
        rates = {"careless": careless, "guess": guess}
        return self.changed(**{name: own for name, own in rates.items() if own is not None})

    def for_grade(self, grade: Grade) -> Self:
        """The model for a class that is in this grade. It rules no state out.

        Latent classes that know about as much as such students do become more likely.

        Parameters
        ----------
        grade : int or str
            One of the model's grades, or a number beyond them.

        Returns
        -------
        Model

        Examples
        --------
        >>> structure = Structure.from_prerequisites([("a", "b"), ("b", "c")])
        >>> model = Model(structure, grades={"a": "K", "b": 1, "c": 2})
        >>> model.for_grade("K").posterior()["b"] < model.for_grade(2).posterior()["b"]
        True
        """
        level = self.outline.level_of(grade)
        if not isinstance(self.prior, ClassPrior):
            return self
        if level not in self._by_level:
            weights = weights_in_grade(self.prior_belief, self.outline.levels, level)
            self._by_level[level] = self.changed(prior=ClassPrior(weights, self.prior.g))
        return self._by_level[level]

    def changed(self, **changes: Any) -> Self:
        """The same model with some of its arguments replaced."""
        rates = {name: getattr(self.rates, name) for name in ("careless", "guess", "dont_know")}
        same: dict[str, Any] = {"prior": self.prior, "fitted": self.fitted, "tree": self.family}
        return type(self)(self.structure, **(rates | same | self.outline.to_dict() | changes))

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, which `from_dict` reads back."""
        return {
            "format": FORMAT,
            "structure": self.structure.to_dict(),
            "prior": self.prior.to_dict(),
            "rates": self.rates.to_dict(),
            "fitted": self.fitted,
            "thinned": None if self.is_exact else _clauses_by_name(self.structure, self.family),
            **self.outline.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if data["format"] != FORMAT:
            raise KstError(f"The model has format {data['format']}. Upgrade kst-engine to read it.")
        structure, prior = Structure.from_dict(data["structure"]), prior_from_dict(data["prior"])
        tree = _family_by_name(structure, data["thinned"]) if data["thinned"] else "exact"
        stated = {name: data.get(name) for name in ("grades", "areas")} | data["rates"]
        return cls(structure, prior=prior, fitted=data["fitted"], tree=tree, **stated)

    def __getstate__(self) -> dict[str, Any]:
        # Workers rebuild the belief in less time than it takes to send it.
        return {name: value for name, value in vars(self).items() if name != "prior_belief"}

    def __repr__(self) -> str:
        return f"<Model of {len(self.structure.items)} items>"

    @property
    def careless(self) -> dict[str, float]:
        """Each item's careless rate, averaged over the classes."""
        return self.by_name(self.rates.mean_careless)

    @property
    def guess(self) -> dict[str, float]:
        """Each item's guess rate, averaged over the classes."""
        return self.by_name(self.rates.mean_guess)

    def by_name(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.structure.items, values.tolist(), strict=True))

    @cached_property
    def prior_belief(self) -> Belief:
        """Shared by all students: copy it before weighing it."""
        return self.prior.belief(self.family)

    @cached_property
    def parts(self) -> "Parts":
        """For the published method, counted from the prior. Assign others to count your own."""
        from kst.models.published import COUNTED_STATES, MAX_CELLS, Parts

        count = min(COUNTED_STATES, MAX_CELLS // self.family.size)
        return Parts(self.draw(count, np.random.default_rng(0)))

    def draw(self, count: int, rng: np.random.Generator, of_class: int | None = None) -> Bools:
        """States of the whole structure from the prior, as [draw, notion]."""
        states = self.prior_belief.sample(count, rng, of_class)
        return states if self.is_exact else largest_states(self.structure.family.span, states)

    def given(self, answers: "Answers | pd.Series[Any]" = ()) -> Posterior:
        """A posterior that takes further answers one at a time."""
        posterior = Posterior(self)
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

        responses = as_responses(answers)
        rows = [result(posterior) for posterior in self._given_each(responses)]
        is_indexed = responses is not answers and responses.reading is None  # a plain wide frame
        index = answers.index if is_indexed else list(responses.people)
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
        family, notions = self.family, self.structure.state_mask(state)
        belief = self.given(answers).belief
        return float(np.exp(belief.log_probability(self.prior.leaves(family, notions))))

    def sample(self, count: int, seed: int | None = None) -> list[State]:
        """States drawn from the prior."""
        rng = np.random.default_rng(None if seed is None else whole_number(seed, "The seed"))
        return self.structure.named_rows(self.draw(whole_number(count, "The count"), rng))


def _is_many(answers: object) -> bool:
    return isinstance(answers, Responses) or hasattr(answers, "columns")


def _tree_family(family: Family, tree: "str | Family") -> Family:
    if isinstance(tree, Family):
        return tree
    if tree not in ("auto", "exact"):
        raise KstError(f"tree is 'auto' or 'exact', not {tree!r}.")
    chosen = tractable(family) if tree == "auto" else family
    if chosen is not family:
        warn(
            "The prerequisites are too dense for quick exact inference, so the least informative "
            "ones were left out of it. Probabilities are approximate; every result is still a "
            "state of the whole structure."
        )
    return chosen


def _clauses_by_name(structure: Structure, family: Family) -> dict[str, list[list[str]]]:
    names = [notion[0] for notion in structure.notions]
    return {
        name: [[names[q] for q in members(clause)] for clause in own]
        for name, own in zip(names, family.span.clauses, strict=True)
    }


def _family_by_name(structure: Structure, clauses: Mapping[str, list[list[str]]]) -> Family:
    notions = {notion[0]: q for q, notion in enumerate(structure.notions)}
    return ClauseFamily(
        [[mask_of(notions[r] for r in c) for c in clauses[name]] for name in notions]
    )
