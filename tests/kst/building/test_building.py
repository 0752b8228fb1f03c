"""Skill maps, QUERY and repair."""

import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from brute import subsets
from small_structures import (
    closed,
    is_learning_space,
    random_learning_space,
    random_structure,
    true_states,
)

import kst
from kst import KstError, Structure
from kst.building.data_oracle import DataOracle
from kst.building.query import Reply, place_item, query, structure_oracle
from kst.building.repair import repair
from kst.errors import TooLargeError
from kst.formats.skill_map import from_skills

pytestmark = pytest.mark.filterwarnings("ignore::kst.errors.KstWarning")


def holds(states, failed, item):
    return all(state & set(failed) for state in states if item in state)


def test_skill_maps_by_brute_force():
    for seed in range(150):
        rng = random.Random(seed)
        sizes = [1] if seed % 3 == 0 else [1, 2, 3]
        ways = {
            q: [rng.sample("stuv", rng.choice(sizes)) for _ in range(rng.randint(1, 2))]
            for q in "abcde"
        }
        competence = random_learning_space(rng, list("stuv")) if seed % 2 else None
        expected = {
            frozenset(q for q in ways if any(held >= set(way) for way in ways[q]))
            for held in (true_states(competence) if competence else subsets("stuv"))
        }
        assert true_states(from_skills(ways, competence)) == expected


@pytest.mark.parametrize(
    "name", ["probability/{}_K1.csv", "probability/{}_K2.csv", "subtraction13/{}.csv"]
)
def test_published_skill_maps_give_their_states(shared, name):
    folder = shared / "data/structures"
    built = from_skills(folder / name.format("skillmap"))
    assert built == kst.read_structure(folder / name.format("states"))


def test_too_many_skills_are_refused():
    with pytest.raises(TooLargeError, match="skills combine"):
        from_skills({f"q{i}": [[f"s{i}", "common"]] for i in range(40)})


def test_uncapped_query_recovers_any_learning_space():
    for seed in range(64):
        items = list("abcdefgh"[: 1 + seed % 8])
        states = true_states(random_learning_space(random.Random(seed), items))
        result = query(items, lambda failed, q, states=states: holds(states, failed, q), None)
        assert result.finished and true_states(result.structure) == states


def test_query_asks_only_what_is_open_and_is_a_learning_space_at_every_stop():
    items = list("abcd")
    inner = [s for s in subsets(items) if 0 < len(s) < 4]
    families = (
        {frozenset(), frozenset(items), *some}
        for size in range(3, len(inner) + 1)
        for some in combinations(inner, size)
    )
    spaces = [f for f in families if is_learning_space(f, items)]
    assert len(spaces) == 485  # the antimatroids on four labelled elements
    for seed in range(60):
        rng, left = random.Random(seed), list(spaces)
        budget = iter(range(seed // 2))

        def whimsical(failed, item, rng=rng, left=left, budget=budget):
            assert {holds(space, failed, item) for space in left} == {True, False}
            if next(budget, None) is None:
                return None
            answer = rng.random() < 0.3
            left[:] = [space for space in left if holds(space, failed, item) == answer]
            return answer

        result = query(items, whimsical, None)
        assert true_states(result.structure) == max(left, key=len)
        assert result.finished == (len(left) == 1)


def test_query_asks_about_two_failed_items_at_most_by_default():
    truth = Structure.from_clauses({"a": [], "b": [], "c": [], "d": [["a"], ["b"], ["c"]]})
    result = query(truth.items, structure_oracle(truth))
    assert set(result.asked) == {1, 2} and result.structure.count_states() == 16
    assert query(truth.items, structure_oracle(truth), 3).structure == truth


def test_query_goes_on_from_earlier_answers_in_any_order_of_items():
    for seed in range(20):
        truth = random_learning_space(random.Random(seed), list("abcdef"))
        replies = []

        def oracle(failed, item, most=1000, replies=replies, truth=truth):
            assert (set(failed), item) not in [(set(r.failed), r.item) for r in replies]
            if len(replies) < most:
                replies.append(Reply(failed, item, structure_oracle(truth)(failed, item)))
                return replies[-1].yes
            return None

        assert not query(list("abcdef"), lambda *asked: oracle(*asked, 9), None).finished
        assert query(list("fbedac"), oracle, None, list(replies)).structure == truth
    with pytest.raises(KstError, match="contradicts"):
        query(["a", "b"], oracle, 2, [Reply(("a",), "b", True), Reply(("b",), "a", True)])


def test_query_refuses_too_many_questions_before_asking():
    with pytest.raises(TooLargeError, match="`max_failed=1`"):
        query([f"q{i}" for i in range(900)], lambda *_: pytest.fail("asked"))


def test_query_leaves_out_answers_whose_alternatives_pass_the_limit(monkeypatch):
    truth = Structure.from_clauses({"a": [], "b": [], "c": [["a"], ["b"]], "d": [["c"]]})
    oracle = structure_oracle(Structure.from_states(truth.states()))
    oracle(("a",), "d")  # its atoms are found before the limit falls
    monkeypatch.setattr("kst.structures.clauses.MAX_CLAUSES", 1)
    with pytest.warns(kst.KstWarning, match="too many alternatives"):
        result = query(truth.items, oracle)
    assert result.structure == Structure.from_prerequisites([("c", "d")], truth.items)


def test_placing_an_item_finds_its_true_place_and_keeps_the_rest():
    for seed in range(60):
        rng = random.Random(seed)
        truth = random_learning_space(rng, list("abcdef"))
        rest = truth.project(list("abdef"))
        misplaced = place_item(rest, "c", lambda *_, rng=rng: rng.random() < 0.3).structure
        assert misplaced.is_learning_space and misplaced.project(rest.items) == rest

        def oracle(failed, item, truth=truth):
            assert "c" in (*failed, item)
            return structure_oracle(truth)(failed, item)

        assert place_item(misplaced, "c", oracle, None).structure == truth


def test_query_from_noisy_and_incomplete_data():
    truth = Structure.from_clauses(
        {"a": [], "b": [], "c": [["a"], ["b"]], "d": [["a", "b"]], "e": [["d"]]}
    )
    rng = np.random.default_rng(1)
    known = rng.choice(truth.state_matrix(), 6000)
    answers = (rng.random(known.shape) < np.where(known, 0.97, 0.01)).astype(float)
    answers[rng.random(known.shape) < 0.2] = np.nan
    oracle = DataOracle(pd.DataFrame(answers, columns=truth.items), threshold=0.1)
    assert query(oracle.items, oracle).structure == truth


def test_a_hard_item_does_not_seem_to_need_unrelated_ones():
    answers = np.random.default_rng(1).random((3000, 4)) < [0.6, 0.5, 0.4, 0.05]
    oracle = DataOracle(pd.DataFrame(answers, columns=list("abcd")))
    assert query(oracle.items, oracle).structure.count_states() == 16


def test_repair_gives_a_learning_space_with_no_state_to_spare():
    for seed in range(400):
        structure = random_structure(seed)
        result = repair(structure, merge=seed % 2 == 0)
        items = frozenset(result.structure.items)
        before, after = {s & items for s in true_states(structure)}, true_states(result.structure)
        assert before <= after and is_learning_space(after, items)
        assert set(result.added_states) == closed([*before, items]) - before
        assert not any(is_learning_space(after - {s}, items) for s in after - before)
        assert set(result.added_base_sets) == set(result.structure.base()) - closed(
            [*before, items]
        )


def test_the_experts_bases_are_repaired_with_no_base_set_to_spare(shared):
    paths = sorted(shared.glob("data/structures/*/basis_*.csv"))
    assert len(paths) == 15
    for path in paths:
        structure = kst.read_structure(path)
        result = repair(structure)
        assert not structure.is_learning_space and result.structure.is_learning_space
        mask, items = result.structure.domain.mask, set(result.structure.items)
        given = {mask(state & items) for state in structure.base()}
        sets = given | set(map(mask, result.structure.base()))
        assert all(state & items in result.structure for state in structure.base())
        inside = {s: [t for t in sets if t | s == s != t] for s in sets}

        def steps_up(outer, without, inside=inside):
            rest = outer
            for own in inside[outer]:
                rest &= ~own if own != without else -1
            return rest.bit_count()

        assert all(steps_up(s, None) <= 1 for s in sets)
        for added in sets - given:
            assert any(steps_up(s, added) > 1 for s in sets if s | added == s), path
