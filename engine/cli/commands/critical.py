from typing import Any

import click

from engine.cli.options import json_option
from engine.cli.output import print_json, print_table, say


@click.command("critical")
@click.option("--students", type=int, required=True, help="The size of the class.")
@click.option("--options", metavar="N|open", help="The choices that the question has.")
@click.option("--guess", type=float, help="In place of --options: the chance of a right guess.")
@click.option("--mu", type=float, help="The share who knew the answer.  [default: 0.1 to 0.8]")
@click.option("--gain", type=float, help="Test this gain, with --mu as the class's estimate.")
@click.option("--gamma", type=float, help="Test this gamma in the same way.")
@json_option
def command(
    students: int,
    options: str | None,
    guess: float | None,
    mu: float | None,
    as_json: bool,
    **seen: float | None,
) -> None:
    """Exact critical values of the gain and of gamma, for one question.

    They assume that nobody slips. `kst gain` gives a verdict that does not.

    \b
    kst critical --students 30 --options 4
    kst critical --students 30 --options 4 --mu 0.6 --gain 0.4
    """
    from dataclasses import asdict

    from engine.analysis.gain.statistics.critical import TABLE_ROWS, critical_values, table_test

    choices = int(options) if options and options.isdecimal() else options
    tested = {name: value for name, value in seen.items() if value is not None}
    result: dict[str, Any]
    if not tested:
        wanted = TABLE_ROWS if mu is None else [mu]
        rows = [asdict(critical_values(students, m, choices, guess=guess)) for m in wanted]
        result = {"rows": rows} if mu is None else rows[0] | {"rows": rows}
    elif mu is None:
        raise click.UsageError("To test an estimate, give the class's estimated --mu too.")
    else:
        test = table_test(students, mu, choices, guess=guess)
        passed = {name: test.significant_at(value, name) for name, value in tested.items()}
        result = asdict(test) | {"significant_at": passed}
    if as_json:
        print_json(result)
        return
    print_table(list(result["rows"][0]), [list(row.values()) for row in result["rows"]])
    for name, level in result.get("significant_at", {}).items():
        prefix = "" if name == "gain" else "gamma_"
        outcome = {95: "significant at 95%", 90: "significant at 90% and not at 95%"}
        say(
            f"\nA {name} of {tested[name]:g} is {outcome.get(level, 'not significant at 90%')}: "
            f"the largest critical values are {result[prefix + 'cv90']:.3f} and "
            f"{result[prefix + 'cv95']:.3f}."
        )
