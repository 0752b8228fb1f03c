import random
from xml.etree import ElementTree

import pytest
from marking_pairs import KEYS, garble, pairs

import items


def test_rewriting_keeps_an_answer_right_and_a_small_change_makes_it_wrong():
    for key, typed, verdict in pairs(random.Random(1), 600):
        assert items.mark(key, typed, "equivalent").kind == verdict, (key, typed)


def test_the_reading_means_what_was_typed():
    for key, typed, _ in pairs(random.Random(2), 300):
        shown = items.mark(key, typed, "equivalent").reading
        if shown and len(shown.text) <= 200:
            assert items.mark(typed, shown.text, "equivalent").kind == "right", typed


@pytest.mark.parametrize(("form", "key"), KEYS)
def test_any_text_gets_a_mark_and_a_well_formed_reading(form, key):
    draw = random.Random(key)
    for _ in range(40):
        found = items.mark(key, garble(draw, key), form)
        assert bool(found.message) == (found.kind in ("retype", "check-again"))
        if found.reading:
            assert ElementTree.fromstring(found.reading.html).tag == "math"
