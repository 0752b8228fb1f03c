"""What `kst repair` changed, as data and as text."""

from typing import Any

from engine.cli.output import print_table, say
from engine.cli.structures import MOST_LINES, braced, count_text, section, summary
from kst.building.repair import Repair
from kst.structures.structure import Structure


def changes_as_dict(before: Structure, repair: Repair) -> dict[str, Any]:
    added = repair.added_states
    return {
        "before": summary(before),
        "removed": repair.removed,
        "merged": repair.merged,
        "added_states": None if added is None else [before.in_order(state) for state in added],
        "added_base_sets": [before.in_order(state) for state in repair.added_base_sets],
        "dropped_edges": repair.dropped_edges,
        "dropped_alternatives": repair.dropped_alternatives,
    }


def placement_as_dict(item: str, before: Structure, after: Structure) -> dict[str, Any]:
    def position(structure: Structure) -> dict[str, Any]:
        needs = structure.prerequisites()
        users = [q for q, clauses in needs.items() if any(item in clause for clause in clauses)]
        return {"needs": needs[item], "needed_by": users}

    return {"item": item, "before": position(before), "after": position(after)}


def print_changes(result: dict[str, Any]) -> None:
    print_table(
        ["", "Items", "States", "Learning space"],
        [
            [name, own["items"], count_text(own["states"]), own["learning_space"]]
            for name, own in (("Before", result["before"]), ("After", result))
        ],
    )
    added = result["added_states"]
    changes = {
        "Items removed": [repr(item) for item in result["removed"]],
        "Equivalent items merged": [f"{braced(own)} -> {own[0]!r}" for own in result["merged"]],
        "States added by closing": ["too many to list"] if added is None else map(braced, added),
        "Base sets added by completing": map(braced, result["added_base_sets"]),
        "Redundant edges dropped": [f"{p!r} -> {q!r}" for p, q in result["dropped_edges"]],
        "Redundant alternatives dropped": [
            f"{braced(sorted(clause))} -> {item!r}"
            for item, clause in result["dropped_alternatives"]
        ],
    }
    listed = {title: list(lines) for title, lines in changes.items()}
    for title, lines in listed.items():
        section(title, lines, MOST_LINES)
    if placed := result.get("placed"):
        section(
            f"{placed['item']!r} placed by {placed['questions']:,} questions",
            [
                f"{when}: needs {' or '.join(map(braced, placed[when]['needs']))}; "
                f"is needed by {braced(placed[when]['needed_by'])}"
                for when in ("before", "after")
            ],
        )
    elif not any(listed.values()):
        say("\nNothing had to change.")
    if result["output"]:
        say(f"\nWrote {result['output']}: {result['format']}.")
