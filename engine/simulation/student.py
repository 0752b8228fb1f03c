"""One simulated student, who answers, learns and forgets according to a true state."""

import random

import numpy as np

from engine.assessment import Assessment
from engine.assessment.shared_steps import SharedSteps
from engine.assessment.unattended import drawn_answer
from engine.practice.growth import Growth
from engine.practice.learner import Learner
from engine.simulation.habits import EAGER_GUESS, RUSHED_CARELESS, SKIPPED
from engine.simulation.population import Population
from kst.answers import ANSWERS, Answer
from kst.bits import Bools, Floats, from_matrix, mask_of, members, to_matrix

# The chance of a right answer while practising an item that is not mastered yet.
READY, NOT_READY = 0.7, 0.3


class SimulatedStudent:
    def __init__(self, population: Population, of_class: int, state: Bools, seed: int) -> None:
        self.state = state  # by the notions of the population's structure
        self._notion_of = population.notion_of
        self._family = population.structure.family
        self._careless, self._guess = population.rates(of_class)
        self._dont_know = population.dont_know
        self._random = random.Random(seed)
        habits = population.habits
        if self._has(habits.rushing):
            self._careless = np.maximum(self._careless, RUSHED_CARELESS)
        if self._has(habits.guessing):
            self._guess, self._dont_know = np.maximum(self._guess, EAGER_GUESS), 0.0
        if self._has(habits.skipping):
            self._break_prerequisites()

    def _has(self, share: float) -> bool:
        return share > 0 and self._random.random() < share

    def _break_prerequisites(self) -> None:
        (state,) = from_matrix(self.state[None])
        fringe = self._family.outer_fringe(state)
        beyond = self._family.outer_fringe(state | fringe)
        changed = [q for q in members(state | beyond) if self._random.random() < SKIPPED]
        self.state = to_matrix([state ^ mask_of(changed)], self._family.size)[0]

    def answer(self, item: int) -> Answer:
        """To an assessment's question on the model's item at this position."""
        return ANSWERS[drawn_answer(self._chances(), item, self._random.random())]

    def _chances(self) -> Floats:
        """See `Assessment.answer_by_chance`."""
        mastered, chances = self.mastered, np.empty((len(self._notion_of), 2))
        chances[:, 0] = np.where(mastered, 1 - self._careless, self._guess)
        chances[:, 1] = np.where(mastered, 1.0, 1 - self._dont_know)
        return chances

    @property
    def mastered(self) -> Bools:
        """By the model's items."""
        return self.state[self._notion_of]

    def take(self, assessment: Assessment, shared: SharedSteps | None = None) -> list[int]:
        """Answer to the end. Gives the number of misclassified items after 0, 1, ... questions."""
        states = assessment.answer_by_chance(self._chances(), self._random, shared)
        found = states.take(assessment.model.structure.notion_of, axis=1)
        errors: list[int] = (found != self.mastered).sum(axis=1).tolist()
        return errors

    def learn(self, learner: Learner, walks: int) -> None:
        """Pick from what is offered. A mastered item is truly learned only if truly ready."""
        positions = learner.assessment.model.structure.domain.positions
        truth = Growth(self._family, from_matrix(self.state[None])[0])
        for _ in range(walks):
            if not (choices := learner.offered):
                break
            item = positions[learner.start(self._random.choice(choices)).item]
            notion = int(self._notion_of[item])
            is_ready = truth.open >> notion & 1
            chance = READY if is_ready else NOT_READY
            if (truth.state | truth.learned) >> notion & 1:
                chance = 1 - self._careless.item(item)
            while not (outcome := learner.answer(self._random.random() < chance)):
                pass
            if outcome == "mastered" and is_ready:
                truth.learn(notion)
        self.state = to_matrix([truth.state], self._family.size)[0]

    def forget(self, chance: float) -> None:
        """Lose each notion of the inner fringe with this chance."""
        (state,) = from_matrix(self.state[None])
        for notion in members(self._family.inner_fringe(state)):
            if self._random.random() < chance and state ^ 1 << notion in self._family:
                state ^= 1 << notion
        self.state = to_matrix([state], self._family.size)[0]

    def forget_down_to(self, notions: int) -> None:
        """Lose high points, one at a time, until so many notions are left."""
        (state,) = from_matrix(self.state[None])
        while state.bit_count() > notions and (high := self._family.inner_fringe(state)):
            state ^= 1 << self._random.choice(list(members(high)))
        self.state = to_matrix([state], self._family.size)[0]

    def is_ready(self, item: int) -> bool:
        """Whether the student lacks the model's item at this position, and has what it needs."""
        notion, (state,) = int(self._notion_of[item]), from_matrix(self.state[None])
        needs = self._family.span.clauses[notion]
        return not state >> notion & 1 and any(not clause & ~state for clause in needs)

    def master(self, item: int) -> None:
        self.state = self.state.copy()
        self.state[self._notion_of[item]] = True
