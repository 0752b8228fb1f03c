from itertools import combinations, pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread
from small_structures import random_structure

import kst
from engine.drawing import draw, graph_svg
from items import BUNDLED_COURSE
from kst import Structure

pytestmark = pytest.mark.filterwarnings("ignore::kst.errors.KstWarning")

SVG = "{http://www.w3.org/2000/svg}"


def boxes(svg):
    """Each titled box's title, corners and texts."""
    found = {}
    for group in ElementTree.fromstring(svg).iter(SVG + "g"):
        if title := group.findtext(SVG + "title"):
            x, y, w, h = (int(group[1].get(key)) for key in ("x", "y", "width", "height"))
            found[title.split("\n")[0]] = x, y, x + w, y + h, [text.text for text in group[2:]]
    return found


def overlap(found):
    return any(
        a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
        for a, b in combinations(found.values(), 2)
    )


def test_the_course_map_has_whole_names_in_order_and_no_overlap():
    structure = kst.read_structure(BUNDLED_COURSE)
    found = boxes(graph_svg(structure))
    assert {name: "".join(box[4]).replace(" ", "") for name, box in found.items()} == {
        q: q.replace(" ", "") for q in structure.items
    }
    assert not overlap(found)
    assert all(found[p][2] < found[q][0] for p, q in structure.surmise_relation())


def test_a_state_is_marked_by_signs_and_names_stay_text():
    names = ["<script>", "a&b\x01", '"c"', "d"]
    structure = Structure.from_prerequisites(pairwise(names))
    found = boxes(graph_svg(structure, names[:2]))
    assert [box[4] for box in found.values()] == [
        ["✓", "<script>"],
        ["★", "a&b\ufffd"],
        ["►", '"c"'],
        ["d"],
    ]


def test_any_small_structure_can_be_drawn():
    for seed in range(60):
        structure = random_structure(seed)
        state = next(structure.states())
        graph, hasse = (
            boxes(graph_svg(structure, state)),
            boxes(draw(structure, state=state, hasse=True).svg),
        )
        assert len(graph) == len(structure.notions) and len(hasse) == structure.count_states()
        assert not overlap(graph) and not overlap(hasse)


def test_draw_writes_svg_and_png(cli):
    Path("odd.csv").write_text("prerequisite,item\n$x^$,b\n")
    cli("draw", "odd.csv", "-o", "g.png", "--state", "")
    assert Path("g.png").read_bytes().startswith(b"\x89PNG")
    cli("draw", "elementary-math", "-o", "g.svg", "--only", "Place value")
    assert 5 < len(boxes(Path("g.svg").read_text())) < 30
    assert "500 states" in cli.error("draw", "elementary-math", "-o", "g.svg", "--hasse")
    assert ".svg or .png" in cli.error("draw", "odd.csv", "-o", "g.pdf")


def test_without_a_file_a_notebook_gets_the_picture(tmp_path):
    drawing = draw(Structure.from_prerequisites([("a", "b")]), state={"a"})
    assert list(boxes(drawing._repr_svg_())) == [
        "a (high point (inner fringe))",
        "b (ready (outer fringe))",
    ]
    assert drawing.svg in drawing._repr_html_()
    drawing.save(tmp_path / "map.svg")
    assert (tmp_path / "map.svg").read_text(encoding="utf-8") == drawing.svg


def test_a_png_shows_the_names_or_says_that_it_cannot(tmp_path):
    def dark_pixels(name):
        draw(Structure.from_prerequisites([], [name]), tmp_path / "map.png")
        return (imread(tmp_path / "map.png")[..., :3].max(axis=2) < 0.3).sum()

    assert dark_pixels("é" * 8) > 100 > dark_pixels("." * 8)
    with pytest.warns(kst.KstWarning, match="font lacks"):
        dark_pixels("加法")


def test_the_states_of_a_skill_map_go_by_their_skills_and_stand_by_their_steps():
    structure = kst.from_skills({"a": [["x"]], "b": [["x"]], "c": [["y"]], "d": [["x", "y"]]})
    top = {tuple(box.lines): box.y for box in draw(structure, hasse=True)._scene.boxes}
    assert top["x", "(2 items)"] == top["y", "(c)"]
    assert top["x + y", "(4 items)"] < top["y", "(c)"] < top["no skill", "(0 items)"]
    assert [box[4] for box in boxes(graph_svg(structure)).values()] == [
        ["x", "(2 items)"],
        ["y", "(c)"],
        ["x + y", "(d)"],
    ]
