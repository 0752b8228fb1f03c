import logging
import random
from itertools import combinations, pairwise

import pytest

import kst
from kst.errors import KstError, KstWarning, TooLargeError


@pytest.fixture
def read(tmp_path):
    def read(text, name="list.csv", **options):
        (tmp_path / name).write_bytes(text.encode(options.get("encoding", "utf-8")))
        return kst.read_structure(tmp_path / name, **options)

    return read


def needs(structure):
    """As "c: a+b / d" for each item with prerequisites."""
    return {
        item: " / ".join(sorted("+".join(sorted(clause)) for clause in clauses))
        for item, clauses in structure.prerequisites(as_declared=True).items()
    }


CHAIN = {"a": "", "b": "a", "c": "b"}


@pytest.mark.parametrize(
    "text",
    [
        "concept,prerequisite\nb,a\nc,b",
        "prerequisite,dependent\na,b\nb,c",
        "Course ID,Required Course\nb,a\nc,b",
        "from_id,to_id\na,b\nb,c",
        "prerequisite,item,source\na,b,book\nb,c,book",
        "prerequisite,item,is_prerequisite\na,b,TRUE\nb,c,1\nc,a,no",
        "source,target,prerequisite\na,b,1\nb,c,1\nc,a,0",
        "source,target,type\na,b,prerequisite\nb,c,Prerequisite\nc,a,example of",
        "source,target,type,label\na,b,prerequisite,1\nb,c,prerequisite,1\nc,a,prerequisite,0",
        "Source,Target,Type,Weight\na,b,Directed,1\nb,c,Directed,1",
        "name,live,prerequisites,topic\na,TRUE,,x\nb,FALSE,a,x\nc,TRUE,b,y",
        "code,title,type,prerequisites\na,A,core,\nb,B,elective,a\nc,C,core,b",
        "topic,prerequisites\na,[]\nb,['a']\nc,[b]",
    ],
)
def test_headers_and_labels(read, text):
    assert needs(read(text)) == CHAIN


def test_the_items_of_a_row_labelled_0_stay(read, caplog):
    with caplog.at_level(logging.INFO, "kst"):
        structure = read("prerequisite,item,label,notes\na,b,1,x\nc,d,0,y")
    assert needs(structure) == {"a": "", "b": "a", "c": "", "d": ""}
    assert "1 pair left out by 'label'; not used: 'notes'" in caplog.text


@pytest.mark.parametrize(
    ("text", "question", "options"),
    [
        ("b,a\nc,b", "no header.*`prerequisite=2`", {"prerequisite": 2, "dependent": 1}),
        ("x,y\na,b\nb,c", "'x', 'y'.*`dependent=`", {"prerequisite": "x", "dependent": "y"}),
        ("from,to,valid\na,b,1\nb,c,1\nc,a,0", '`label="valid"`', {"label": "valid"}),
        ("from,to,ok\n,a,1\na,b,1\nb,c,1\nc,a,0", '`label="ok"`', {"label": "ok"}),
        ("from,to,p\na,b,0.9\nb,c,0.2", '`label="none"`', {"label": "none"}),
        (
            "from,to,label\na,b,1\nb,c,1\na,c,-1",
            "`label_values=`",
            {"label": "label", "label_values": "1"},
        ),
        (
            "from,to,label\na,b,1\nb,c,1\na,c,",
            "`label_values=`",
            {"label": "label", "label_values": "1"},
        ),
        (
            "from,to,Art\na,b,vor\nb,c,vor\nc,a,wie",
            "`label_values=`",
            {"label": "Art", "label_values": "vor"},
        ),
        (
            "from,to,type\nb,a,requires\nc,b,requires",
            "first needs the second",
            {"prerequisite": "to", "dependent": "from"},
        ),
        ("prerequisite,topic,skill\na,b,c\nb,c,a", "'topic', 'skill'", {"dependent": "topic"}),
    ],
)
def test_a_doubt_names_the_argument_that_settles_it(read, text, question, options):
    with pytest.raises(KstError, match=question):
        read(text)
    assert needs(read(text, **options)) == CHAIN


def test_a_third_column_without_a_header_is_asked_about(read):
    text, columns = "1,2,1\n2,3,1\n3,1,0", {"prerequisite": 1, "dependent": 2}
    with pytest.raises(KstError, match='`label="3"`'):
        read(text, **columns)
    assert needs(read(text, label=3, **columns)) == {"1": "", "2": "1", "3": "2"}


@pytest.mark.parametrize(
    "options",
    [{"label": "absent"}, {"dependent": "absent"}, {"label": "type", "label_values": "absent"}],
)
def test_an_option_must_name_what_is_there(read, options):
    with pytest.raises(KstError, match="absent"):
        read("from,to,type\na,b,prerequisite", **options)


DECLARED = 'topic,prerequisites\na,\nb,\nc,\n3.10,\nx and y,\n"p, q",\nf (g),\nz,"{}"'


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[(cell, "a+b") for cell in ("a;b", "a | b", "a,b", "a AND b", "a & b", "a\nb", "a; b;")],
        *[(cell, "a+b") for cell in ("['a', 'b']", '[""a"",""b""]', "[a, b]", "{a,b}")],
        ("[3.10, a]", "3.10+a"),
        ("a, b, and c", "a+b+c"),
        ("a or b", "a / b"),
        ("a and (b or c)", "a+b / a+c"),
        ("a; b or c", "a+b / a+c"),
        ("x and y", "x and y"),
        ("x and y and p, q, f (g)", "f (g)+p, q+x and y"),
        ("a; new and old", "a+new and old"),
    ],
)
def test_several_prerequisites_in_a_cell(read, cell, expected):
    assert needs(read(DECLARED.format(cell)))["z"] == expected


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("a and b or c", "two ways"),
        ("a, b or c", "two ways"),
        ("(a|b), c", "may mean"),
        ("a and new", "one item or several"),
        ("(a or b", "brackets"),
        ("[['a'], ['b']]", "flat list"),
        ("(" * 50 + "a or b" + ")" * 50, "limit"),
        (" and ".join(["(a or b)"] * 40), "limit"),
    ],
)
def test_unclear_cells(read, cell, message):
    with pytest.raises(KstError, match=f"Row 9.*{message}"):
        read(DECLARED.format(cell))


def test_names_that_are_not_declared(read):
    assert needs(read("prerequisite,item\nRatios and rates,b"))["b"] == "Ratios and rates"
    text = "prerequisite,item\na;b,c"
    with pytest.raises(KstError, match='`separator=";"`'):
        read(text)
    assert needs(read(text, separator=";"))["c"] == "a+b"
    assert needs(read(text, separator="none"))["c"] == "a;b"
    assert needs(read("item,prereq 1,prereq 2\nc,a,b\nd,c,"))["c"] == "a+b"
    with pytest.warns(KstWarning, match="no prerequisite"):
        assert needs(read("course,prerequisite\na,None\nb,a\nc,b")) == CHAIN


@pytest.mark.parametrize("seed", range(20))
def test_formulas_against_their_truth_tables(read, seed):
    rng = random.Random(seed)

    def formula(depth):
        if not depth:
            name = rng.choice("abcd")
            return name, lambda state: name in state
        word, holds = rng.choice([(" and ", all), (" or ", any)])
        parts = [formula(rng.randrange(depth)) for _ in range(rng.randint(2, 3))]
        text = word.join(text for text, _ in parts)
        return f"({text})", lambda state: holds(test(state) for _, test in parts)

    text, is_met = formula(3)
    structure = read(f"item,needs\na,\nb,\nc,\nd,\nz,{text}")
    for state in (set(s) for size in range(5) for s in combinations("abcd", size)):
        assert (state | {"z"} in structure) == is_met(state)


def test_names_that_look_like_lists_are_written_so_that_they_read_back(read, tmp_path):
    with pytest.raises(KstError, match="several items"):
        read("from,to\na,b\nb,c\na,b;c")
    names = ["a", "None", "b", "a and b", "[a]", "['b']", "a|b", "a;b"]
    structure = kst.Structure.from_prerequisites(list(pairwise(names)))
    kst.write_structure(structure, tmp_path / "out.csv")
    assert kst.read_structure(tmp_path / "out.csv") == structure


def test_encoding(read):
    assert read("prerequisite,item\nsčítání,dělení", encoding="cp1250").items[0] == "sčítání"


def test_commands_take_the_options_and_say_what_they_read(cli, tmp_path):
    (tmp_path / "e.csv").write_text("b,a\nc,b\n")
    assert "--prerequisite 2 and --dependent 1" in cli.error("validate", "e.csv")
    result = cli("convert", "e.csv", "e.toml", "--prerequisite", 2, "--dependent", 1)
    assert "3 items and 2 pairs, with prerequisites in column '2'" in result.stderr
    assert needs(kst.read_structure(tmp_path / "e.toml")) == CHAIN


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a -> b -> c", CHAIN),
        ('/* x -> y */ "a" -> b:p:n [color=red; weight=2] // z\n# w\nb -> "c"; rankdir=LR', CHAIN),
        ("a -> b; c -> b [dir=back]; {edge [style=invis] c -> a}", CHAIN),
        ("subgraph cluster_0 {label=x; a -> b} {rank=same; b c} b -> c", CHAIN),
        ('1 [label=a]; 2 [label="b"]; node [label="\\N"]; 1 -> 2 -> c', CHAIN),
        ("a -> b -> c [type=prerequisite]; c -> a [type=related]", CHAIN),
        ("{a, b} -> {c d}", {"a": "", "b": "", "c": "a+b", "d": "a+b"}),
        ("subgraph s {a b} subgraph s {} -> c", {"a": "", "b": "", "c": "a+b"}),
        ('nodes -> "say \\"x\\"" + ": é"', {"nodes": "", 'say "x": é': "nodes"}),
        ('a [label="two\\nlines"]; b [label=<<b>x</b>>]', {"two lines": "", "b": ""}),
    ],
)
def test_dot(read, body, expected):
    assert needs(read(f"strict digraph G {{ {body} }}", "g.dot")) == expected


def test_dot_options(read):
    text = "digraph { c -> b -> a; a -> c [style=dashed] }"
    with pytest.raises(KstError, match='`label="style"`'):
        read(text, "g.gv")
    assert (
        needs(read(text, "g.gv", label="style", label_values="solid", prerequisite="to")) == CHAIN
    )


NODES = " ".join(f"n{n}" for n in range(500))


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("graph { a -- b }", KstError, "undirected"),
        ("digraph { a -> b [dir=both] }", KstError, "undirected"),
        ("digraph {\na -> }", KstError, "line 2"),
        ("digraph {a} digraph {b}", KstError, "one graph"),
        ("digraph { a -> x -> b; x [label=OR] }", KstError, "alternatives"),
        ("digraph " + "{" * 2000 + "}" * 2000, TooLargeError, "nested"),
        (f"digraph {{ {{{NODES}}} -> {{{NODES}}} }}", TooLargeError, "edges"),
        ("digraph {}" + " " * (4 << 20), TooLargeError, "MiB"),
    ],
    ids=range(8),
)
def test_dot_that_is_refused(read, text, error, message):
    with pytest.raises(error, match=message):
        read(text, "g.dot")


@pytest.mark.parametrize("scope", ["node", "all"])
def test_graphml_defaults(tmp_path, scope):
    from kst.formats.structure_files import read_as_course

    (tmp_path / "g.graphml").write_text(f"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="g" for="{scope}" attr.name="guess" attr.type="double"><default>0.25</default></key>
      <key id="p" for="edge" attr.name="label" attr.type="boolean"><default>true</default></key>
      <graph edgedefault="directed">
        <node id="a"/><node id="b"><data key="g">0.1</data></node><node id="c"/>
        <edge source="a" target="b"/><edge source="b" target="c"/>
        <edge source="c" target="a"><data key="p">false</data></edge>
      </graph></graphml>""")
    course = read_as_course(tmp_path / "g.graphml")
    assert needs(course.structure) == CHAIN
    assert [course.rates(item)["guess"] for item in "abc"] == [0.25, 0.1, 0.25]
