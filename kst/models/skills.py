"""From what a model believes about people's states to what it believes about their skills."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kst.bits import Bools, Floats, Ints, from_matrix
from kst.errors import KstError, TooLargeError
from kst.models.model import Model, index_of_people
from kst.plain import plain
from kst.response_reader.reader import as_responses
from kst.responses import MAX_CELLS, Responses, ResponsesLike
from kst.results import Grid, Part, Result
from kst.structures.structure import Structure

if TYPE_CHECKING:
    import pandas as pd

_PEOPLE_SHOWN = 10
_CELLS_A_BATCH = 1_000_000


@dataclass(frozen=True, eq=False)
class SkillMastery(Result):
    """Each person's skills: the result of `skill_mastery`. A profile is a set of skills.

    Attributes
    ----------
    probabilities : DataFrame
        By person and skill, the probability of having the skill.
    best : DataFrame
        By person and skill, True or False: the smallest profile that gives their likeliest state.

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> model = kst.Model(kst.from_skills({"a": [["add", "carry"]]}))
    >>> skill_mastery(model, pd.DataFrame({"a": [1]})).profiles.idxmax(axis=1).tolist()
    ['11']
    """

    probabilities: "pd.DataFrame"
    best: "pd.DataFrame"
    _profiles: Bools = field(repr=False)  # [profile, skill]
    _state_of: Ints = field(repr=False)  # by profile
    _shares: Floats = field(repr=False)  # [person, state]: the probability of each of its profiles

    @cached_property
    def profiles(self) -> "pd.DataFrame":
        """By person and profile, its probability. "101" has the first skill and the third."""
        import pandas as pd

        _check_size(len(self._shares), len(self._profiles), "profiles")
        names = ["".join(map(str, row)) for row in self._profiles.astype(int).tolist()]
        return pd.DataFrame(self._shares[:, self._state_of], self.probabilities.index, names)

    def to_dict(self) -> dict[str, Any]:
        people, skills = self.probabilities.index, self.probabilities.columns
        return {
            "people": list(map(str, people)),
            "skills": list(skills),
            "profiles": len(self._profiles),
            "states": self._shares.shape[1],
            "probabilities": plain(self.probabilities.to_numpy()),
            "best": plain(self.best.to_numpy()),
        }

    def parts(self) -> Iterator[Part]:
        table, (people, states) = self.probabilities, self._shares.shape
        rows = list(zip(table.columns, table.mean(), self.best.mean(), strict=True))
        yield Grid(["Skill", "Mean probability", "Share of best profiles"], rows)
        first = [(str(person), *row) for person, *row in table[:_PEOPLE_SHOWN].itertuples()]
        title = f"The probability of each skill, for {len(first)} of {people:,} people"
        yield Grid(["Person", *table.columns], first, title)
        if states < len(self._profiles):
            yield (
                f"The items tell only {states:,} groups of the {len(self._profiles):,} profiles "
                "apart. The profiles of a group are taken to be equally likely, so a probability "
                "near 0.5 may mean that the items cannot show that skill in that person."
            )


def skill_mastery(
    model: Model, responses: ResponsesLike, structure: Structure | None = None
) -> SkillMastery:
    """Each person's probability of each skill, and of each profile of skills.

    Profiles that solve the same items give the same answers, so no data can tell them apart. They
    share their state's probability equally, as in a DINA model fitted by EM from a uniform start.

    Parameters
    ----------
    model : Model
        Of any kind, on a structure made by `kst.from_skills`.
    responses : Responses or DataFrame
    structure : Structure, optional
        That structure, for a model read from a file: files do not keep the skills.

    Returns
    -------
    SkillMastery

    Examples
    --------
    >>> import pandas as pd
    >>> import kst
    >>> sums = kst.from_skills({"3+4": [["add"]], "38+47": [["add", "carry"]]})
    >>> answers = pd.DataFrame({"3+4": [1], "38+47": [0]}, index=["p1"])
    >>> found = skill_mastery(Model(sums, 0.1, 0.1, prior="uniform"), answers)
    >>> found.probabilities.round(2).loc["p1"].to_dict()
    {'add': 0.91, 'carry': 0.14}

    References
    ----------
    de la Torre, "DINA model and parameter estimation: A didactic" (2009).
    """
    import pandas as pd

    if not isinstance(model, Model):
        raise KstError(f"Expected a Model, such as a fit's `model`, not a {type(model).__name__}.")
    structure = structure or model.structure
    if not (skill_map := structure.skill_map):
        raise KstError("The model has no skills. Give the result of `from_skills` as `structure=`.")
    if structure is not model.structure and structure != model.structure:
        raise KstError("The skills give other items or states than those of the model.")
    profiles = skill_map.profiles()
    positions = [structure.domain.position(item) for item in model.structure.items]
    solved = skill_map.solved(profiles)[:, positions]
    states, smallest, state_of, sizes = np.unique(
        solved, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    state_of, answers = state_of.ravel(), as_responses(responses)
    _check_size(len(answers), len(states), "states")
    shares = _state_probabilities(model, states, answers.on(model.structure.items))
    best = profiles[smallest[shares.argmax(axis=1)]]
    shares /= sizes
    holding = np.transpose([np.bincount(state_of, has_skill) for has_skill in profiles.T])
    index, skills = index_of_people(responses, answers), list(skill_map.skills)
    tables = pd.DataFrame(shares @ holding, index, skills), pd.DataFrame(best, index, skills)
    return SkillMastery(*tables, profiles, state_of, shares)


def _state_probabilities(model: Model, states: Bools, answers: Responses) -> Floats:
    """[person, state]: the posterior over all of a model's states, given as [state, item]."""
    first_items = np.unique(model.structure.notion_of, return_index=True)[1]
    leaves = (model.prior.leaves(model.family, own) for own in from_matrix(states[:, first_items]))
    log_prior = np.array(list(map(model.prior_belief.log_probability_by_class, leaves)))
    rates, mastered = model.rates, states.T.astype(float)
    found, done = np.empty((len(answers), len(states))), 0
    for _, batch in answers.batches(max(_CELLS_A_BATCH // max(states.shape), 1)):
        counts = np.zeros((len(batch), *rates.log_ratio.shape[:2]))  # [person, answer, item]
        np.add.at(counts, (batch.person, batch.answer, batch.item), 1)
        logs = np.full((len(batch), len(states)), -np.inf)
        for latent_class, prior in enumerate(log_prior.T):
            by_item = (counts * rates.log_ratio[..., latent_class]).sum(axis=1)
            without = (counts * rates.log_without[..., latent_class]).sum(axis=(1, 2))
            logs = np.logaddexp(logs, prior + without[:, None] + by_item @ mastered)
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        found[done : done + len(batch)] = weights / weights.sum(axis=1, keepdims=True)
        done += len(batch)
    return found


def _check_size(people: int, columns: int, what: str) -> None:
    if people * columns > MAX_CELLS:
        raise TooLargeError(
            f"{people:,} people times {columns:,} {what} are more than the limit of "
            f"{MAX_CELLS:,}. Give fewer people at a time."
        )
