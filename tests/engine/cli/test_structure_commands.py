"""validate, build, repair, draw and convert, as a user runs them."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import kst
from kst import Structure

pytestmark = pytest.mark.filterwarnings("ignore::kst.errors.KstWarning")

STATES = "a,b,c\n0,0,0\n1,0,0\n0,1,0\n1,1,1\n"
EDGES = "prerequisite,item\na,b\nb,c\na,c\n,d\n"


@pytest.fixture(autouse=True)
def _files(cli):
    Path("states.csv").write_text(STATES)
    Path("course.csv").write_text(EDGES)


def test_validate_judges_and_is_strict_only_when_asked(cli):
    result = cli.json("validate", "states.csv", "--show", "base")
    assert (result["items"], result["states"], result["learning_space"]) == (3, "4", False)
    assert result["checks"]["union_closed"]["witness"] == [["a"], ["b"]]
    assert result["base"] == [["a"], ["b"], ["a", "b", "c"]]
    assert "their union is not" in cli("validate", "states.csv", "--strict", exit_code=1).stdout
    assert "'a' -> 'c'" in cli("validate", "course.csv", "--strict").stdout


def test_validate_shows_a_state_and_the_paths(cli):
    arguments = "validate", "course.csv", "--state", "b", "--show", "paths", "--show", "atoms"
    result = cli.json(*arguments)
    assert result["state"] == ["a", "b"] and result["outer_fringe"] == ["c", "d"]
    assert {"add": [], "drop": ["b"]} in result["neighbourhood"]
    assert result["learning_path_count"] == "4" and len(result["learning_paths"]) == 4
    assert result["surmise_function"]["c"] == [["a", "b", "c"]]
    assert "'a' -> 'b' -> 'c' -> 'd'" in cli(*arguments).stdout
    assert "not a state" in cli.error("validate", "states.csv", "--state", "a,b")


def test_a_small_validate_imports_nothing_slow():
    code = (
        "import sys; from engine.cli.main import main;"
        "main(['validate', 'course.csv'], standalone_mode=False);"
        "sys.exit(bool({'numba', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_a_graph_too_dense_to_count_is_still_judged(cli, monkeypatch):
    monkeypatch.setattr("kst.inference.tree._MAX_WORK", 1_000)
    rng = random.Random(0)
    rows = [f"p{p},q{q}\n" for q in range(30) for p in rng.sample(range(30), 3)]
    Path("dense.csv").write_text("prerequisite,item\n" + "".join(rows))
    result = cli.json("validate", "dense.csv")
    assert result["states"] is None and result["learning_space"]
    assert "out of reach" in cli("validate", "dense.csv").stdout


def test_validate_tries_the_questions(cli):
    Path("c.toml").write_text('[[topic]]\nname = "a"\n[[topic.question]]\nprompt = "{nothing}"\n')
    assert cli.json("validate", "c.toml")["questions"]["problems"][0][0] == "a"
    cli("validate", "c.toml", "--strict", exit_code=1)
    cli("validate", "c.toml", "--strict", "--no-questions")


def test_validate_compares_rivals_on_responses(cli, shared):
    folder = shared / "data/structures/endm"
    arguments = "validate", folder / "states.csv", folder / "responses.csv", "--fit", "never"
    result = cli.json(*arguments, "--rival", folder / "states_K2.csv")["agreement"]
    assert [rival["di"] for rival in result["rivals"]] == pytest.approx([0.185, 0.295])
    assert "0.185" in cli(*arguments).stdout
    assert "RESPONSES" in cli.error("validate", "states.csv", "--rival", "course.csv")


def test_build_from_skills(cli):
    Path("skills.csv").write_text("item,s,t\na,1,0\nb,0,1\nc,1,1\n")
    assert cli.json("build", "skills", "skills.csv", "-o", "out.csv")["states"] == "4"
    assert kst.read_structure("out.csv") == kst.read_structure("states.csv")
    cli("build", "skills", "skills.csv", "--any", "-o", "out.toml")
    assert {"a", "c"} in kst.read_structure("out.toml")
    assert "is an input" in cli.error("build", "skills", "skills.csv", "-o", "skills.csv")


@pytest.mark.parametrize("method", [["iita"], ["query", "--responses"]])
def test_build_from_responses(cli, method):
    Path("r.csv").write_text("b,a,c\n" + "0,0,0\n0,1,0\n1,1,0\n1,1,1\n1,,1\n" * 40)
    cli("build", *method, "r.csv", "-o", "out.csv")
    assert kst.read_structure("out.csv") == Structure.from_prerequisites([("a", "b"), ("b", "c")])


def test_query_at_the_terminal_can_be_stopped_undone_and_resumed(cli):
    Path("items.txt").write_text("a\nb\n\nc, d\n")
    arguments = "build", "query", "items.txt", "-o", "out.toml", "--json"
    first = json.loads(cli(*arguments, input="n\nu\nwhat\nY\n").stdout)
    assert (first["questions"], first["finished"], first["learning_space"]) == (1, False, True)
    assert kst.read_structure("out.toml").surmise_relation() == [("a", "b")]
    second = cli(*arguments, input="y\n" * 5)
    assert "1. A student" not in second.stderr and json.loads(second.stdout)["finished"]
    assert kst.read_structure("out.toml").count_states() == 4
    assert "A student" not in cli(*arguments).stderr
    Path("out.answers.json").write_text("{}")
    assert "damaged" in cli.error(*arguments)


def test_repair_lists_what_changed(cli):
    result = cli.json("repair", "states.csv", "-o", "out.csv")
    assert (result["before"]["states"], result["states"]) == ("4", "5")
    assert result["added_states"] == [["a", "b"]]
    assert kst.read_structure("out.csv").is_learning_space
    assert "Nothing had to change" in cli("repair", "course.csv").stdout
    assert "'a' -> 'c'" in cli("repair", "course.csv", "--prune", "-o", "out.csv").stdout
    assert not cli.json("validate", "out.csv")["redundant_edges"]
    cli("repair", "course.csv", "--remove", "b", "-o", "out.csv")
    assert kst.read_structure("out.csv").surmise_relation() == [("a", "c")]


def test_repair_keeps_the_questions_of_merged_topics(cli):
    topic = '[[topic]]\nname="{0}"\nneeds=["{1}"]\ngrade=3\nguess=0.1\n'
    topic += '[[topic.question]]\nprompt="{0}"\n'
    Path("c.toml").write_text(topic.format("a", "b") + topic.format("b", "a"))
    cli("repair", "c.toml", "-o", "out.toml")
    course = kst.read_course("out.toml")
    assert course.about("a") == {"grade": 3, "question": [{"prompt": "a"}, {"prompt": "b"}]}
    assert course.guess == {"a": 0.1}


def test_repair_places_an_item_again(cli):
    Path("true.csv").write_text("prerequisite,item\na,b\nb,d\nd,c\n")
    result = cli.json("repair", "course.csv", "--place", "d", "--truth", "true.csv", "-o", "o.csv")
    assert result["placed"]["after"] == {"needs": [["b"]], "needed_by": ["c"]}
    assert kst.read_structure("o.csv") == kst.read_structure("true.csv")
    shown = cli("repair", "course.csv", "--place", "d", "-o", "o.csv", input="y\n" * 3).stdout
    assert "after: needs {'c'}" in shown


def test_convert_never_closes_a_list_of_states(cli):
    for arguments in (["o.csv", "--format", "base"], ["o.graphml"], ["relation.srbt"]):
        assert "repair" in cli.error("convert", "states.csv", *arguments)
    assert "must end in" in cli.error("convert", "states.csv", "o.ods")
    assert cli.json("convert", "states.csv", "o.srbt")["format"] == "states"


def test_convert_responses_to_and_from_kstio(cli, shared):
    folder = shared / "data/formats"
    for name in ("kdata.srbt", "kdata.kst", "kdata.matrix.txt"):
        cli("convert", folder / name, "answers.csv")
        read = kst.read_responses("answers.csv").matrix()
        assert (read == kst.read_responses(folder / "kdata.csv").matrix()).all()
        cli("convert", "answers.csv", name)
        assert Path(name).read_text().split() == (folder / name).read_text().split()
    Path("from_answers.csv").write_text(EDGES)
    assert cli.json("convert", "from_answers.csv", "o.srbt")["format"] == "base"
    Path("r.csv").write_text("student,item,correct,order\nx,b,idk,2\nx,b,1,1\ny,a,0,1\n")
    assert "missing" in cli.error("convert", "r.csv", "r.srbt", "--kind", "responses")
    cli("convert", "r.csv", "out.csv", "--kind", "responses")
    assert kst.read_responses("out.csv").pairs(0) == [("b", True), ("b", kst.DONT_KNOW)]
