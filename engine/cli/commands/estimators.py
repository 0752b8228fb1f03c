from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from engine.cli.options import TABLE, Command, json_option, seed_option, stated, workers_options
from engine.cli.output import print_result, progress_bar


def _list_option(flag: str, kind: type, meaning: str) -> Callable[[Command], Command]:
    def split(_: Any, __: Any, text: str | None) -> list[Any] | None:
        try:
            return None if text is None else [kind(part) for part in text.split(",")]
        except ValueError:
            raise click.BadParameter(f"{text!r} is not a list of numbers with commas.") from None

    return click.option(flag, metavar="X,Y,...", callback=split, help=meaning)


@click.command("estimators")
@_list_option("--students", int, "Class sizes.  [default: 30,50,100]")
@_list_option("--mu", float, "Shares known at the start.  [default: 0.1 to 0.5]")
@_list_option("--gamma", float, "Shares learned.  [default: 0.1 to 0.5]")
@_list_option("--alpha", float, "Shares forgotten.  [default: 0.01 to 0.05]")
@_list_option("--p", float, "True guessing rates.  [default: 0.15 to 0.35]")
@_list_option("--assumed", float, "Guessing rates assumed, 1/n.  [default: 0.25,0.2]")
@click.option("--questions", default=30, show_default=True, help="Questions on the test.")
@click.option("--classes", default=10_000, show_default=True, help="Classes for each setting.")
@click.option("--ability", is_flag=True, help="Who knows more learns more and forgets less.")
@click.option("--csv", type=TABLE, help="Write every setting's errors: .csv or .xlsx.")
@seed_option
@workers_options
@json_option
def command(csv: Path | None, as_json: bool, **given: Any) -> None:
    """Simulate which errs less: taking p = 1/n, or taking alpha = 0.

    Runs Smith and White's grid of 15,120 settings, or your own, and fits decision trees to it.

    \b
    kst estimators --csv errors.csv
    kst estimators --students 25 --mu 0.3 --gamma 0.2 --alpha 0.02 --p 0.2,0.35
    """
    from engine import compare_estimators

    with progress_bar("Settings") as progress:
        comparison = compare_estimators(**stated(**given), progress=progress)
    if csv:
        comparison.write_table(csv)
    print_result(comparison, as_json)
