"""Answers of kinds that were once marked wrongly."""

import csv
from pathlib import Path

import pytest

import items

with Path(__file__).with_name("cases.csv").open(encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file))
ALLOWED = {"not right": {"wrong", "retype", "check-again"}, "not wrong": {"right", "retype"}}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['key']} | {row['typed']}")
def test_case(row):
    found = items.mark(row["key"], row["typed"], form=row["form"] or None, unit=row["unit"] or None)
    assert found.kind in ALLOWED.get(row["verdict"], {row["verdict"]})
