"""A structure's diagnosis and the parts that `kst validate --show` lists, as data and as text."""

from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from engine.cli.output import print_facts, print_table, say
from engine.cli.structures import MOST_LINES, braced, count_text, label, section
from kst.errors import TooLargeError, quoted
from kst.plain import plain
from kst.structures.diagnosis import diagnose
from kst.structures.structure import State, Structure

_CHECKS = {
    "empty_state": "Has the empty state",
    "full_state": "Has the full state",
    "union_closed": "Closed under union",
    "well_graded": "Well-graded",
    "well_graded_on_notions": "Well-graded with equivalent items merged",
    "learning_smoothness": "Learning smoothness (L1)",
    "learning_consistency": "Learning consistency (L2)",
    "downgradable": "Downgradable",
    "intersection_closed": "Closed under intersection (optional)",
}


def diagnosis_as_dict(structure: Structure) -> dict[str, Any]:
    diagnosis = diagnose(structure)
    result: dict[str, Any] = plain(diagnosis)
    result["states"] = None if diagnosis.states is None else str(diagnosis.states)
    return result | {name: verdict.holds for name, verdict in diagnosis.checks.items()}


def part_as_dict(structure: Structure, part: str, most_paths: int) -> dict[str, Any]:
    def sets(states: Any) -> list[list[str]]:
        return [structure.in_order(state) for state in states]

    if part == "base":
        return {"base": sets(structure.base())}
    if part == "states":
        return {"state_list": sets(structure.states())}
    if part == "relation":
        return {"surmise_relation": structure.surmise_relation()}
    if part != "paths":
        return {"surmise_function": {q: sets(structure.atoms(q)) for q in structure.items}}
    count = None
    with suppress(TooLargeError):
        count = str(structure.count_learning_paths())
    paths = [
        sets(step for a, b in pairwise([State(), *path]) if (step := b - a))
        for path in islice(structure.learning_paths(), most_paths)
    ]
    return {"learning_path_count": count, "learning_paths": paths}


def state_as_dict(structure: Structure, state: State, distance: int) -> dict[str, Any]:
    neighbours = structure.neighbourhood(state, distance)
    return {
        "state": structure.in_order(state),
        "inner_fringe": structure.in_order(structure.inner_fringe(state)),
        "outer_fringe": structure.in_order(structure.outer_fringe(state)),
        "neighbourhood": [
            {"add": structure.in_order(near - state), "drop": structure.in_order(state - near)}
            for near in neighbours
        ],
    }


def print_diagnosis(result: dict[str, Any]) -> None:
    facts = {
        "Items": result["items"],
        "Notions": result["notions"] if result["notions"] != result["items"] else None,
        "States": count_text(result["states"]),
        "Base sets": result["base_size"],
        "Knowledge space": result["knowledge_space"],
        "Learning space": result["learning_space"],
    }
    labels = dict(_CHECKS)
    if result["equivalent_items"]:
        facts["With equivalent items merged"] = result["learning_space_of_notions"]
    else:
        del labels["well_graded_on_notions"]
    print_facts({name: value for name, value in facts.items() if value is not None})
    checks = result["checks"]
    say()
    print_facts({text: result[name] for name, text in labels.items()})
    failed = [f"{labels[name]}: {checks[name]['reason']}" for name in labels if not result[name]]
    section("Why not", failed)
    findings = {
        "Equivalent items, which are in the same states": map(braced, result["equivalent_items"]),
        "Items in no state": map(repr, result["unreachable_items"]),
        "Redundant edges, which other prerequisites imply": (
            f"{needed!r} -> {item!r}" for needed, item in result["redundant_edges"]
        ),
        "Redundant alternatives, which imply another one": (
            f"{braced(clause)} -> {item!r}" for item, clause in result["redundant_alternatives"]
        ),
    }
    for title, lines in findings.items():
        section(title, list(lines), MOST_LINES)
    say()
    for side, meaning in (("forward", "added to"), ("backward", "taken from")):
        graded = quoted(result[f"{side}_graded"], 5) or "none"
        say(f"{side.capitalize()}-graded (can be {meaning} any state): {graded}")
    if result["states"] is None:
        say(result["notes"][-1])  # the others were shown as the file was read
    if not result["learning_space"]:
        say("\n`kst repair` makes a learning space of it.")
    _print_parts(result)


def _print_parts(result: dict[str, Any]) -> None:
    section("Base", list(map(braced, result.get("base", []))))
    section("States", list(map(braced, result.get("state_list", []))))
    if "surmise_relation" in result:
        pairs = [f"{needed!r} -> {item!r}" for needed, item in result["surmise_relation"]]
        section("Surmise relation (prerequisite -> item)", pairs or ["no pairs"])
    section(
        "Surmise function (each item's atoms)",
        [
            f"{item!r}: {' or '.join(map(braced, atoms)) or 'none'}"
            for item, atoms in result.get("surmise_function", {}).items()
        ],
    )
    if paths := result.get("learning_paths"):
        count = result["learning_path_count"]
        section(
            f"Learning paths ({len(paths):,} of {count_text(count) if count else 'very many'})",
            [" -> ".join(" + ".join(map(repr, step)) for step in path) for path in paths],
        )
    if "state" in result:
        for name in ("state", "inner_fringe", "outer_fringe"):
            section(label(name), [braced(result[name])])
        steps = [
            ", ".join(f"{verb} {braced(items)}" for verb, items in near.items() if items)
            for near in result["neighbourhood"]
        ]
        section("Neighbouring states", steps or ["none"], MOST_LINES)


def print_question_check(check: dict[str, Any]) -> None:
    facts = {
        "Questions": check["questions"],
        "Instances tried": check["instances"],
        "Topics without questions": len(check["without_questions"]),
        "Questions open to guessing": len(check["guessable"]),
        "Problems": len(check["problems"]),
    }
    print_facts(facts, "Question bank")
    if check["without_questions"]:
        say(f"Never asked, for want of questions: {quoted(check['without_questions'], 5)}")
    if check["guessable"]:
        rows = [
            [topic, question, f"{rate:.0%}", "at random" if answer is None else answer]
            for topic, question, rate, answer in check["guessable"]
        ]
        title = "Questions open to guessing, which the model allows for"
        print_table(["Topic", "Question", "Right", "By answering"], rows, title)
    if check["problems"]:
        print_table(["Topic", "Problem"], check["problems"], "Problems")
