"""A validity study's result, for people."""

import textwrap

from engine.analysis.validity.headline import FIGURES
from engine.analysis.validity.study import Study
from engine.analysis.validity.verdict import verdict
from engine.cli.output import print_facts, print_table, say

_MOST_FINDINGS = 10


def print_study(study: Study) -> None:
    scope = study.scope
    for paragraph in verdict(study), *scope.notes():
        say(textwrap.fill(paragraph, 80) + "\n")
    if not scope.assessments:
        return
    facts = {"Assessments": scope.assessments, "Students": scope.students, "Items": scope.items}
    print_facts(facts | {"Predicted answers": scope.predicted, "Mastery walks": scope.walks})
    if len(figures := study.headline.dropna(subset="estimate")):
        rows = [[FIGURES[name][0], *values] for name, *values in figures.itertuples()]
        print_table(["Figure", "Estimate", "95% from", "to"], rows, "Main figures")
    if len(review := study.review):
        title = f"Items to review: {review.item.nunique():,}"
        print_table(["Item", "Reason"], review[["item", "reason"]].values[:_MOST_FINDINGS], title)
        say("The report and --json have all of them, with the likely cures.")
    if causes := dict.fromkeys(c for name, c in study.missing.items() if name != "prediction"):
        say("\nWhat is missing")
        for cause in causes:
            say(textwrap.fill(cause, 80, initial_indent="- ", subsequent_indent="  "))
