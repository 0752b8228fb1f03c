"""A simulation's result, for people and as JSON."""

from dataclasses import asdict
from typing import Any

from engine.cli.output import print_facts, print_table
from engine.simulation.summary import Simulation

_POPULATIONS = {
    "independent": "independent: simulated without the model's prior",
    "model": "model: simulated from the model's own prior and rates",
    "grades": "grades: taught up to some grade, which differs from area to area",
    "gaps": "gaps: taught nearly all, except one to three areas",
}


def simulation_as_dict(result: Simulation) -> dict[str, Any]:
    fields = asdict(result)
    first = fields.pop("first")
    return {**first, **fields}


def print_simulation(result: Simulation) -> None:
    sittings = {"first": result.first, "follow-up": result.follow_up}
    curves = {name: own.misclassified for name, own in sittings.items() if own}
    stops = ", ".join(f"{reason} {count:,}" for reason, count in result.first.stopped.items())
    facts = {
        "Simulated students": result.students,
        "Population": _POPULATIONS[result.population],
        "Inference": "exact" if result.exact else "approximate",
        "Questions on average": f"{result.first.mean_questions:.1f}",
        "Stopped": stops,
        "Errors expected": result.first.expected_errors,
    }
    print_facts(facts | ({"Mastery walks": result.walks} if result.walks else {}))
    last = max(map(len, curves.values())) - 1
    print_table(
        ["After question", *(curves if result.follow_up else ["Mean"])],
        [
            [number, *(curve[min(number, len(curve) - 1)] for curve in curves.values())]
            for number in sorted({*range(0, last, max(1, round(last / 6))), last})
        ],
        "Misclassified items",
    )
