"""Every format: round trips, kstIO's own files, and damaged files."""

import json
import random
import sqlite3
import warnings
from contextlib import closing

import networkx as nx
import pytest
from small_structures import random_structure, true_states

import kst
from items import BUNDLED_COURSE
from kst import KstError, KstWarning, Structure
from kst.formats.graphs import from_networkx, to_networkx
from kst.formats.model_file import read_model, write_model
from kst.formats.skill_map import from_skills
from kst.formats.structure_files import read_as_course, write_structure
from kst.tables.kstio import parse_digits

pytestmark = pytest.mark.filterwarnings("ignore::kst.errors.KstWarning")

ODD = ["x^2 (a+b)", "a,b", "NA", "007", "3.10", "é", "<b>", "=1+1", 'say "a; b"', "item", "from"]
TARGETS = [
    *[(suffix, None) for suffix in (".toml", ".graphml", ".csv", ".srbt", ".kst", ".txt")],
    *[(".csv", name) for name in ("edges", "states", "base", "relation", "surmise-function")],
    *[(suffix, name) for suffix in (".srbt", ".txt") for name in ("states", "base", "relation")],
]


def round_trip(source, path, format=None):
    """Read back with a kind only where the writer said that one is needed."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        write_structure(source, path, format)
    kinds = [str(w.message).split('"')[-2] for w in caught if "`kind=" in str(w.message)]
    return read_as_course(path, *kinds)


@pytest.mark.parametrize(("suffix", "format"), TARGETS)
def test_a_structure_survives_or_is_refused(tmp_path, suffix, format):
    written = 0
    for seed in range(60):
        structure = random_structure(seed)
        path = tmp_path / f"s{seed}{suffix}"
        try:
            back = round_trip(structure, path, format).structure
        except KstError:
            assert not path.exists() and format != "states" and (format or suffix == ".graphml")
            continue
        written += 1
        assert back.items == structure.items and true_states(back) == true_states(structure), seed
    assert written >= 15


@pytest.mark.parametrize(("suffix", "format"), [t for t in TARGETS if t[0] not in (".kst", ".txt")])
def test_odd_names_survive(tmp_path, suffix, format):
    for items in (ODD, ODD[::-1], ODD[-2:] + ODD[:2]):
        structure = Structure.from_prerequisites(zip(items[1:], items, strict=False), items)
        back = round_trip(structure, tmp_path / f"s{suffix}", format).structure
        assert back == structure and back.items == structure.items


@pytest.mark.parametrize("suffix", [".toml", ".graphml", ".json"])
def test_a_course_keeps_what_its_topics_say(tmp_path, suffix):
    course = kst.read_course(BUNDLED_COURSE)
    first = course.structure.items[0]
    course.careless[first] = 0.25
    back = round_trip(course, tmp_path / f"course{suffix}")
    assert back.structure == course.structure and back.heading() == course.heading()
    assert all(back.about(item) == course.about(item) for item in course.structure.items)
    assert back.about(first).keys() == {"grade", "area", "standards", "question"}
    assert back.model().careless[first] == 0.25


def test_what_is_lost_is_named(tmp_path):
    course = kst.read_course(BUNDLED_COURSE)
    with pytest.warns(KstWarning, match="the grades, the areas, the questions"):
        assert round_trip(course, tmp_path / "c.csv").structure == course.structure
        write_structure(course, tmp_path / "c.csv")
    with pytest.warns(KstWarning, match="names"):
        write_structure(Structure.from_states([[], ["x"]]), tmp_path / "states.kst")


def test_kstio_files_are_read_and_written_with_the_same_lines(shared, tmp_path):
    folder = shared / "data/formats"
    space = kst.read_structure(folder / "kspace.csv")
    expected = {
        "kspace": space,
        "kbase": space,
        "surmisefunction": space,
        "kstructure": Structure.from_states(true_states(space) - {frozenset("ac")}, space.items),
        "surmiserelation": Structure.from_prerequisites([("a", "d"), ("b", "d")], space.items),
    }
    for path in set(folder.iterdir()) - {*folder.glob("kdata*"), folder / "kbase.csv"}:
        structure = kst.read_structure(path)
        assert structure == expected[path.name.split(".")[0]], path
        if path.suffix != ".csv":
            write_structure(structure, tmp_path / path.name)
            ours = (tmp_path / path.name).read_text()
            theirs = path.read_text().replace("structure", "space")  # which that example is
            assert sorted(map(str.rstrip, theirs.split("\n"))) == sorted(ours.split("\n")), path


def test_damaged_kstio_files_get_a_message_and_never_a_crash(tmp_path):
    samples = [
        "#SRBT v2.0 space ASCII\n3\n3\n# a comment\n000\n100\n111\n",
        '#SRBT v2.0 basis items=["x", "y"]\n2\n2\n10\n21\n',
        "#SRBT v2.0 relation\n2\n11\n01\n",
        "3\n2\n000\n111\n",
        "00\n10\n11\n",
    ]
    pieces = [*'0123#\n\r \t-.,"[]é٣²\0', "9" * 5000, "#SRBT", "binary", "data", "items=[", "null"]
    rng, outcomes, path = random.Random(0), set(), tmp_path / "fuzzed.srbt"
    for _ in range(1000):
        text = list(rng.choice(samples))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.choice([0, 1, 1, 5])] = rng.choices(pieces, k=rng.randint(0, 1))
        path.write_text("".join(text), encoding="utf-8")
        try:
            structure = kst.read_structure(path, rng.choice([None, "states", "base", "relation"]))
            outcomes.add(structure.count_states() > 0)
        except KstError as error:
            assert str(error).startswith(str(path))
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("10\n11\n01\n", (3, 2)),
        ("10\n1\n1111111111\n", (1, 10)),
        ("1\n2\n0\n1\n", (2, 1)),
        ("0\n1\n", (2, 1)),
        ("1\n0\n1\n", (3, 1)),
        ("2\r\n2\r\n00 \r\n\r\n11", (2, 2)),
    ],
)
def test_counts_are_told_from_rows(text, shape):
    assert parse_digits(text).cells.shape == shape


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.kst", "3\n3\n000\n111\n", "announces 3 rows, but there are 2"),
        ("a.txt", "000\n11\n111\n", "Line 2 has 2 digits"),
        ("a.csv", "a,b\n1,0\n1,1\n", "kind="),
        ("a.csv", "item,s,t\nq1,1,0\nq2,1,1\n", "kst build skills"),
        ("answers.csv", "a,b\n0,0\n1,1\n", "responses"),
        ("a.graphml", "<graphml", "GraphML.*unclosed token"),
        ("a.toml", 'base=[["a"]]\n[[topic]]\nname="a"\nneeds=[]', "only one of"),
        ("a.json", '{"format": 1}', "not a model file"),
        ("a.json", "[1, 2", "not a model file"),
    ],
)
def test_unclear_files_get_a_message(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(KstError, match=message):
        kst.read_structure(tmp_path / name)


def test_a_log_is_no_structure(tmp_path):
    with closing(sqlite3.connect(tmp_path / "log.db")) as database:
        database.execute("create table t (x)")
    with pytest.raises(KstError, match="kst analyze"):
        kst.read_structure(tmp_path / "log.db")
    with pytest.raises(KstError, match="not a model file"):
        read_model(tmp_path / "log.db")


def test_networkx_and_foreign_graphml(tmp_path):
    structure = Structure.from_clauses({"a": [], "b": [], "c": [], "d": [["a", "c"], ["b", "c"]]})
    assert from_networkx(to_networkx(structure)) == structure
    graph = nx.DiGraph([(0, 1)])
    assert from_networkx(graph).surmise_relation() == [("0", "1")]
    nx.set_node_attributes(graph, {0: "add", 1: "multiply"}, "label")
    nx.write_graphml(graph, tmp_path / "g.graphml")
    assert kst.read_structure(tmp_path / "g.graphml").surmise_relation() == [("add", "multiply")]
    with pytest.raises(KstError, match="undirected"):
        from_networkx(nx.Graph([(0, 1)]))


def test_a_model_survives_exactly(tmp_path):
    for seed in range(15):
        structure = random_structure(seed)
        model = kst.Model(structure, 1 / 7, 1 / 30, prior="uniform" if seed % 2 else "depth")
        write_model(model, tmp_path / "m.json")
        back = read_as_course(tmp_path / "m.json").model()
        assert back.structure == structure and back.to_dict() == model.to_dict()
        assert back.posterior([("a", True)]) == pytest.approx(model.posterior([("a", True)]))


def test_a_damaged_model_gets_a_message(tmp_path):
    path = tmp_path / "m.json"
    write_model(kst.Model(Structure.from_states([[], ["a"], ["a", "b"]])), path)
    text = path.read_text()

    def damaged(value):
        if isinstance(value, dict):
            for key in value:
                yield {other: value[other] for other in value if other != key}
                yield from (value | {key: inner} for inner in damaged(value[key]))
        if value:
            yield from (None, "text", [[-2]])

    for broken in [text[:-20], *map(json.dumps, damaged(json.loads(text)))]:
        path.write_text(broken)
        with pytest.raises(KstError, match=r"m\.json: "):
            read_model(path)
    path.write_text(text.replace('"format": 1', '"format": 9', 1))
    with pytest.raises(KstError, match="Upgrade"):
        read_model(path)


def test_wide_and_long_skill_maps_agree(tmp_path):
    (tmp_path / "wide.csv").write_text("s;Item;t;u\n1;007;;0\n1;q;1;0\nyes;q;0;1\n")
    (tmp_path / "long.csv").write_text("item,skill,alternative\n007,s,\nq,s,\nq,t,1\nq,u,2\n")
    expected = {"007": [["s"]], "q": [["s", "t"], ["s", "u"]]}
    for name in ("wide.csv", "long.csv"):
        assert vars(from_skills(tmp_path / name).skill_map) == vars(from_skills(expected).skill_map)
    (tmp_path / "long.csv").write_text('item,skills\nq,"s, t"\n')
    with pytest.raises(KstError, match="several skills"):
        from_skills(tmp_path / "long.csv")


@pytest.mark.parametrize(
    ("rows", "message"), [("NA,a", "counts as an item"), ("a b,c\nA\xa0b,d", "almost alike")]
)
def test_names_that_may_be_slips_are_pointed_out(tmp_path, rows, message):
    (tmp_path / "e.csv").write_text(f"prerequisite,item\n{rows}\n", encoding="utf-8")
    with pytest.warns(KstWarning, match=message):
        kst.read_structure(tmp_path / "e.csv")
