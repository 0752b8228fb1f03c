import pytest
from classroom_kit import PRODUCT

from engine.log.store import Log

POOL = """
[[topic]]
name = "Two"
[[topic.question]]
text = "What is one and one?"
answer = "2"
explanation = "Count them."
"""


@pytest.fixture
def pool(course):
    course.write_text(POOL)
    return course


def test_it_stops_and_goes_on_at_the_same_question(cli, course):
    command = "assess", course, "--db", "a.db", "--student", "Zoë", "--min-questions", 5
    stopped = cli(*command, input="?\n1/0\n?\n", exit_code=2).stderr
    assert "goes on from here" in stopped
    resumed = cli(*command, input="?\n" * 30)
    assert stopped[stopped.index("Question 3") :].partition("\n>")[0] in resumed.stderr
    assert "Question 2" not in resumed.stderr
    assert "You can do 0 of 3 topics" in resumed.stdout
    assert cli.json(*command)["outer_fringe"] == ["Add"]
    cli(*command, "--again", "progress", input="?\n" * 30)
    assert cli.json(*command)["kind"] == "progress"


def test_learning_explains_and_moves_the_state(cli, pool):
    command = "assess", pool, "--db", "a.db", "--no-extra-problem", "--learn"
    shown = cli(*command, input="?\n9\n1\n3\n2\n2\n2\n2\n").stderr
    assert "Not quite. Count them." in shown
    assert "You have learned it!" in shown
    assert cli.json(*command)["state"] == ["Two"]
    with Log("a.db") as log:
        assert log.value("SELECT count(*) FROM steps") == 5


def test_a_bare_structure_takes_yes_and_no(cli, tmp_path):
    (tmp_path / "bare.csv").write_text(f'prerequisite,item\na,"{PRODUCT}"\n')
    result = cli("assess", "bare.csv", input="perhaps\n" + "Y\n" * 30)
    assert "You can do 2 of 2 topics" in result.stdout
    assert list(tmp_path.iterdir()) == [tmp_path / "bare.csv"]


def test_the_algebra_course_is_taken_by_its_name(cli):
    assert "Add integers" in cli("assess", "algebra", input="?\n" * 40).stdout


def test_the_bundled_course_is_the_default(cli):
    assert "Ready to learn" in cli("assess", "--max-questions", 2, input="?\n" * 3).stdout
