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
from kst.models.questions import Question, Questions, questions_from_dict
from kst.models.rates import CARELESS, DONT_KNOW_STRENGTH, GUESS, ByItem, Rates, by_item, require
from kst.models.school import school_prior, weights_in_grade
from kst.models.thinning import give_quick_circuit, largest_states, tractable
from kst.models.tracing.dynamics import Dynamics
from kst.models.tracing.histories import assessed_among
from kst.models.tracing.setup import Setup
from kst.models.tracing.trace import Trace
from kst.response_reader.reader import as_responses
from kst.responses import Responses, ResponsesLike
from kst.structures.clause_family import ClauseFamily
from kst.structures.family import Family
from kst.structures.structure import State, Structure

if TYPE_CHECKING:
    import pandas as pd

    from kst.models.published import Parts

FORMAT = 2  # a model with no questions and the default dynamics is still written as 1


class Model:
    """A prior over the states, and answers that are independent given the state and the class.

    A rate is one number, a mapping by item (other items keep the default), or an array by latent
    class and item. `kst.fit` makes a model from responses.

    Parameters
    ----------
    structure : Structure
    careless : rate, default 0.15
        P(wrong | mastered).
    guess : rate, default 0.02
        P(right | not mastered).
    prior : "school", "depth", "uniform" or mapping
        A mapping from state to probability needs a structure that is a list of states.
    grades : mapping, optional
        From items to their grades, for the "school" prior.
    areas : mapping, optional
        From each area to its items. The "school" prior uses them, and an assessment checks each
        area that it credits. Under a prior given by name, the default is the graph's branches.
    dont_know : rate, default 10
        How many times stronger than a wrong answer "I don't know" counts against mastery.
    questions : iterable of Question, optional
        Those that differ from their items' average ones.
    dynamics : Dynamics, optional
        The rates of learning and forgetting, which only a `trace` uses.
    fitted : bool, default False
        Whether the prior and the rates come from data.
    tree : "auto" or "exact"
        With "auto", where the prerequisites are too dense for a quick exact tree, the least
        informative ones are left out of it, with a warning, and `is_exact` is False.

    Examples
    --------
    >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
    >>> round(model.posterior([("b", True)])["a"], 3)
    0.909

    References
    ----------
    Falmagne and Doignon, *Learning Spaces* (2011), chapters 11 and 13.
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
        questions: Iterable[Question] = (),
        dynamics: Dynamics | None = None,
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
        self.questions = Questions(structure.domain, self.rates.mean_guess, questions)
        self.dynamics = (dynamics or Dynamics()).checked(structure.domain, len(self.prior.weights))
        self._own_dynamics = dynamics and self.dynamics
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

        An answer multiplies the states that agree with it by its factor.

        Parameters
        ----------
        structure : Structure
        right, wrong : float or mapping by item, default 35 and 5
        dont_know : float or mapping by item, optional
            By default, ten times `wrong`.
        prior
            As for `Model`.

        Returns
        -------
        Model

        Examples
        --------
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
        """The same model with other rates.

        Parameters
        ----------
        careless, guess : rate, optional
            As for `Model`. One that is not given stays as it is.

        Returns
        -------
        Model

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> model.with_rates(guess=0.25).guess
        {'a': 0.25, 'b': 0.25}
        """
        rates = {"careless": careless, "guess": guess}
        return self.changed(**{name: own for name, own in rates.items() if own is not None})

    def trace(self) -> Trace:
        """The `Trace` of a new student, to follow through practice, assessments and time."""
        return Trace(self)

    def predict_next(self, responses: ResponsesLike) -> Floats:
        """For each answer, the probability of a right one, given the student's earlier answers.

        It is what a `trace` predicts, at compiled speed. Nobody learns by an answer that the flag
        `assessed` puts in an assessment.

        Parameters
        ----------
        responses : Responses or DataFrame

        Returns
        -------
        array of float
            In the order of `kst.read_responses(responses)`: by student, and then in time.

        Examples
        --------
        >>> import pandas as pd
        >>> log = pd.DataFrame({"student": "ann", "item": ["a", "a"], "correct": [1, 1]})
        >>> first, second = Model(Structure.from_prerequisites([("a", "b")])).predict_next(log)
        >>> bool(first < second)
        True
        """
        answers = as_responses(responses).on(self.structure.items)
        chances: Floats = self.tracing.follow(answers, self.questions, ~assessed_among(answers))[0]
        return chances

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
        """The same model, but for the arguments given in `changes`."""
        rates = {name: getattr(self.rates, name) for name in ("careless", "guess", "dont_know")}
        same: dict[str, Any] = {"prior": self.prior, "fitted": self.fitted, "tree": self.family}
        same |= {"questions": self.questions, "dynamics": self._own_dynamics}
        return type(self)(self.structure, **(rates | same | self.outline.to_dict() | changes))

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, which `from_dict` reads back."""
        own = {"questions": self.questions, "dynamics": self._own_dynamics}
        added = {name: part.to_dict() for name, part in own.items() if part}
        return {
            "format": FORMAT if added else 1,
            "structure": self.structure.to_dict(),
            "prior": self.prior.to_dict(),
            "rates": self.rates.to_dict(),
            "fitted": self.fitted,
            "thinned": None if self.is_exact else _clauses_by_name(self.structure, self.family),
            **self.outline.to_dict(),
            **added,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`.

        Parameters
        ----------
        data : mapping

        Returns
        -------
        Model

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> Model.from_dict(model.to_dict()).careless
        {'a': 0.1, 'b': 0.1}
        """
        if data["format"] not in (1, FORMAT):
            raise KstError(f"The model has format {data['format']}. Upgrade kst-engine to read it.")
        structure, prior = Structure.from_dict(data["structure"]), prior_from_dict(data["prior"])
        tree = _family_by_name(structure, data["thinned"]) if data["thinned"] else "exact"
        stated = {name: data.get(name) for name in ("grades", "areas")} | data["rates"]
        if "questions" in data:
            stated["questions"] = questions_from_dict(structure.domain, data["questions"])
        if "dynamics" in data:
            stated["dynamics"] = Dynamics(**data["dynamics"])
        return cls(structure, prior=prior, fitted=data["fitted"], tree=tree, **stated)

    def __getstate__(self) -> dict[str, Any]:
        # Workers rebuild the belief in less time than it takes to send it.
        rebuilt = "prior_belief", "tracing"
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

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

    @property
    def learning(self) -> dict[str, float]:
        """Each item's chance of being learned by one practice answer, averaged over the classes."""
        rates = np.asarray(self.dynamics.learning)
        return self.by_name(rates[0] if len(rates) == 1 else self.prior.weights @ rates)

    @cached_property
    def tracing(self) -> Setup:
        """The tables that all traces of this model share."""
        return Setup(self)

    def by_name(self, values: Floats) -> dict[str, float]:
        """`values` in the order of the items, as a dict by item."""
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
        """`count` states drawn by `rng` from the prior, or `of_class` alone, as [draw, notion]."""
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
        """Each item's probability of being mastered, by Bayes' rule.

        The items above one half need not form a state. `best_state` gives one.

        Parameters
        ----------
        answers : pairs, mapping, Responses or DataFrame
            One person's (item, answer) pairs or mapping, or many people's responses.

        Returns
        -------
        dict or DataFrame
            By item, or by person and item.

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> round(model.posterior({"a": False})["b"], 3)
        0.091
        """
        return self._for_each_person(answers, Posterior.mastery)

    @overload
    def predict(self, answers: ResponsesLike) -> "pd.DataFrame": ...
    @overload
    def predict(self, answers: Answers = ()) -> dict[str, float]: ...
    def predict(self, answers: Any = ()) -> Any:
        """Each item's probability of a right answer.

        Parameters
        ----------
        answers : pairs, mapping, Responses or DataFrame
            One person's (item, answer) pairs or mapping, or many people's responses.

        Returns
        -------
        dict or DataFrame
            By item, or by person and item.

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> round(model.predict({"a": False})["b"], 3)
        0.173
        """
        items = np.arange(len(self.structure.items))
        return self._for_each_person(answers, lambda posterior: posterior.success(items))

    @overload
    def best_state(self, answers: ResponsesLike) -> "pd.DataFrame": ...
    @overload
    def best_state(self, answers: Answers = ()) -> State: ...
    def best_state(self, answers: Any = ()) -> Any:
        """The state that is expected to misclassify the fewest items. It is always a real state.

        Parameters
        ----------
        answers : pairs, mapping, Responses or DataFrame
            One person's (item, answer) pairs or mapping, or many people's responses.

        Returns
        -------
        frozenset or DataFrame
            The mastered items, or True and False by person and item.

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> sorted(model.best_state({"b": True}))
        ['a', 'b']
        """
        notion_of = self.structure.notion_of
        found = self._for_each_person(answers, lambda own: own.best_notions()[notion_of])
        return found.astype(bool) if _is_many(answers) else State(q for q in found if found[q])

    def _for_each_person(self, answers: Any, result: Callable[[Posterior], Any]) -> Any:
        if not _is_many(answers):
            return self.by_name(result(self.given(answers)))
        import pandas as pd

        responses = as_responses(answers)
        rows = [result(posterior) for posterior in self._given_each(responses)]
        index = index_of_people(answers, responses)
        return pd.DataFrame(rows, index, list(self.structure.items), dtype=float)

    def _given_each(self, many: ResponsesLike) -> Iterable[Posterior]:
        responses = as_responses(many).on(self.structure.items)
        names, asked = [*responses.questions, None], responses.question
        for person, first in enumerate(responses.starts[:-1].tolist()):
            posterior = Posterior(self)
            for at, (item, answer) in enumerate(responses.pairs(person), first):
                shifts = self.questions.shifts_of(item, None if asked is None else names[asked[at]])
                posterior.observe(self.structure.domain.position(item), answer, shifts)
            yield posterior

    def log_likelihood(self, answers: "Answers | ResponsesLike") -> float:
        """The log of the probability of some answers.

        Parameters
        ----------
        answers : pairs, mapping, Responses or DataFrame
            One person's (item, answer) pairs or mapping, or many people's responses.

        Returns
        -------
        float

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> round(model.log_likelihood({"b": True}), 3)
        -1.003
        """
        given: Any = answers
        people = self._given_each(given) if _is_many(given) else [self.given(given)]
        return sum(posterior.belief.log_total() for posterior in people)

    def state_probability(self, state: Iterable[str], answers: Answers = ()) -> float:
        """The probability of exactly one state: its prior, or its posterior after some answers.

        Parameters
        ----------
        state : collection of str
        answers : pairs or mapping, optional
            Those of one person.

        Returns
        -------
        float

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> round(model.state_probability({"a"}), 3)
        0.333
        """
        family, notions = self.family, self.structure.state_mask(state)
        belief = self.given(answers).belief
        return float(np.exp(belief.log_probability(self.prior.leaves(family, notions))))

    def sample(self, count: int, seed: int | None = None) -> list[State]:
        """States drawn from the prior.

        Parameters
        ----------
        count : int
        seed : int, optional

        Returns
        -------
        list of frozenset

        Examples
        --------
        >>> model = Model(Structure.from_prerequisites([("a", "b")]), 0.1, 0.1, prior="uniform")
        >>> all(state in model.structure for state in model.sample(5, seed=0))
        True
        """
        rng = np.random.default_rng(None if seed is None else whole_number(seed, "The seed"))
        return self.structure.named_rows(self.draw(whole_number(count, "The count"), rng))


def index_of_people(given: Any, responses: Responses) -> Any:
    """For a table by person: the index of a plain wide frame, or else the people's ids."""
    is_indexed = responses is not given and responses.reading is None
    return given.index if is_indexed else list(responses.people)


def _is_many(answers: object) -> bool:
    return isinstance(answers, Responses) or hasattr(answers, "columns")


def _tree_family(family: Family, tree: "str | Family") -> Family:
    if isinstance(tree, Family):
        return tree
    if tree not in ("auto", "exact"):
        raise KstError(f"tree is 'auto' or 'exact', not {tree!r}.")
    if tree == "exact" and isinstance(family, ClauseFamily) and "circuit" not in vars(family):
        give_quick_circuit(family)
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
