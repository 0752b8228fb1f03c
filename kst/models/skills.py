"""From what a model believes about people's states to what it believes about their skills."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kst.bits import Bools, Floats, from_matrix
from kst.errors import KstError, TooLargeError
from kst.models.model import Model, index_of_people
from kst.plain import plain
from kst.response_reader.reader import as_responses
from kst.responses import MAX_CELLS, Responses, ResponsesLike
from kst.results import Grid, Part, Result
from kst.structures.skill_map import SkillMap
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
        By person and skill, True or False: the smallest profile that gives `Model.best_state`.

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
    _groups: "_ProfileGroups" = field(repr=False)

    @cached_property
    def profiles(self) -> "pd.DataFrame":
        """By person and profile, its probability. "101" has the first skill and the third."""
        import pandas as pd

        groups = self._groups
        _check_size(len(self.best), len(groups.profiles), "profiles")
        names = ["".join(map(str, row)) for row in groups.profiles.astype(int).tolist()]
        return pd.DataFrame(groups.shares[:, groups.state_of], self.best.index, names)

    def to_dict(self) -> dict[str, Any]:
        people, skills = self.probabilities.index, self.probabilities.columns
        return {
            "people": list(map(str, people)),
            "skills": list(skills),
            "profiles": len(self._groups.profiles),
            "states": len(self._groups.states),
            "probabilities": plain(self.probabilities.to_numpy()),
            "best": plain(self.best.to_numpy()),
        }

    def parts(self) -> Iterator[Part]:
        table, people = self.probabilities, len(self.best)
        states, profiles = len(self._groups.states), len(self._groups.profiles)
        rows = list(zip(table.columns, table.mean(), self.best.mean(), strict=True))
        yield Grid(["Skill", "Mean probability", "Share of best profiles"], rows)
        first = [(str(person), *row) for person, *row in table[:_PEOPLE_SHOWN].itertuples()]
        title = f"The probability of each skill, for {len(first)} of {people:,} people"
        yield Grid(["Person", *table.columns], first, title)
        if states < profiles:
            yield (
                f"The items tell only {states:,} groups of the {profiles:,} profiles "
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
    answers = as_responses(responses)
    index, items = index_of_people(responses, answers), list(structure.items)
    answers = answers.on(model.structure.items)
    groups = _ProfileGroups(skill_map, structure, model, answers)
    if own_items := skill_map.own_items():  # then no person needs a figure for every state
        chances = model.posterior(answers)[items].to_numpy()[:, own_items]
    else:
        holding = [np.bincount(groups.state_of, has_skill) for has_skill in groups.profiles.T]
        chances = groups.shares @ np.transpose(holding)
    best = skill_map.smallest_profiles(model.best_state(answers)[items].to_numpy())
    skills = list(skill_map.skills)
    return SkillMastery(
        pd.DataFrame(chances, index, skills), pd.DataFrame(best, index, skills), groups
    )


class _ProfileGroups:
    """All profiles, grouped by the state that they give."""

    def __init__(
        self, skill_map: SkillMap, structure: Structure, model: Model, answers: Responses
    ) -> None:
        self._model, self._answers, self.profiles = model, answers, skill_map.profiles()
        positions = [structure.domain.position(item) for item in model.structure.items]
        solved = skill_map.solved(self.profiles)[:, positions]
        masks = np.array(from_matrix(solved), object)
        _, first, self.state_of = np.unique(masks, return_index=True, return_inverse=True)
        self.states = solved[first]

    @cached_property
    def shares(self) -> Floats:
        """[person, state]: the probability of each of the state's profiles."""
        _check_size(len(self._answers), len(self.states), "states")
        shares = _state_probabilities(self._model, self.states, self._answers)
        shares /= np.bincount(self.state_of)
        return shares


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
