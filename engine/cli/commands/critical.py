import click

from engine.cli.options import json_option
from engine.cli.output import print_result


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
    from engine import critical_table, critical_values, table_test

    choices = int(options) if options and options.isdecimal() else options
    if any(value is not None for value in seen.values()):
        if mu is None:
            raise click.UsageError("To test an estimate, give the class's estimated --mu too.")
        print_result(table_test(students, mu, choices, guess=guess, **seen), as_json)
    elif mu is None:
        print_result(critical_table(students, choices, guess=guess), as_json)
    else:
        print_result(critical_values(students, mu, choices, guess=guess), as_json)
