"""Tables of the usual kinds under other headers, in other languages and with columns removed."""

import pytest

import kst

pytestmark = pytest.mark.filterwarnings("ignore::kst.KstWarning")


@pytest.mark.parametrize(
    ("text", "people"),
    [
        (  # "Voltooid" is when the attempt ended, and no id
            "Achternaam,Voornaam,Status,Gestart op,Voltooid,Tijd,Cijfer/1.00,V. 1 /1.00"
            "|A,B,Klaar,9 maart 2026 08:15,9 maart 2026 08:20,5 min,1,1"
            "|C,D,Klaar,9 maart 2026 08:15,9 maart 2026 08:20,5 min,0,0",
            ["B A", "D C"],
        ),
        (
            "Cognome,Nome,Iniziato,Valutazione/1.00,D. 1 /1.00"
            "|A,B,9 marzo 2026 08:15,1,1|A,B,2 marzo 2026 08:15,0,0|C,D,2 marzo 2026 08:15,0,0",
            ["B A", "D C"],
        ),
        ("Stato,Tempo,Valutazione/1.00,D. 1 /1.00|Fatto,5,1,1|Fatto,6,0,0", ["1", "2"]),
        ("id,name,attempt,11: Ask,1.0|101,A,1,x,1|102,A,1,y,0", ["101", "102"]),
        ("sección,id de sección,intento,11: Ask,1.0|A,5,1,x,1|A,5,1,y,0", ["1", "2"]),
        ("nombre,identificador,intento,11: Ask,1.0|A,a1,1,x,1|A,a2,1,y,0", ["a1", "a2"]),
        ("Cognome,Nome,Valutazione/1.00,D. 1 /1.00|A,B,1,1|C,D,0,0|Media,,0.5,0.5", ["B A", "D C"]),
        ("User ID,Q #,Q Text,Answer Match,Score,Out Of|7,1,a,x,1,1|7,1,a,y,1,1", ["7"]),
        (
            "Last Name,Student ID,Question ID,Possible Points,Auto Score|A,1,q,1,1|A,2,q,1,0",
            ["1", "2"],
        ),
        ("email,item,correct|A@x.org,a,1|a@x.org,b,0", ["A@x.org"]),
        ("AnonID,Grade/1.00,Q. 1 /1.00|a1,1,1|a2,0,0", ["a1", "a2"]),
        ("student,roll no,item,correct|A,1,a,1|A,2,a,0", ["1", "2"]),
        ("name,student id,item,correct|A,NA,a,1|B,NA,a,0|C,3,a,0", ["A", "B", "3"]),
        ("name,student id,item,correct|A,NA,a,1|C,0,a,0", ["NA", "0"]),
        ("Klasse,student,item,correct|5a,A,a,1|5b,A,a,0", ["A (5a)", "A (5b)"]),
        ("group,student,item,correct|red,A,a,1|blue,A,b,0", ["A"]),
    ],
)
def test_the_students(read, text, people):
    assert list(read(text).people) == people


@pytest.mark.parametrize(
    "text",
    [
        "id,item,resp,wave|1,a,1,0|1,a,0,-1",
        "id,item,resp,wave|1,a,1,1|1,a,0,0.5",
        "id,item,resp,wave|1,a,1,2|1,b,1,NA|1,a,0,1",
        "student,item,correct,time|A,a,1,post|A,a,0,pre",
        "student,item,correct,time|A,a,1,T2|A,a,0,T1",
        "student,item,correct,when|A,a,1,2026-03-02|A,a,0,2026-03-01",
        "student,item,correct,attempt,date|A,a,1,2,2026-03-01|A,a,0,1,2026-03-01",
        "student,item,correct,attempt,date|A,a,1,1,2026-03-02|A,a,0,2,2026-03-01",
        "Anon Student Id,Problem Name,Attempt At Step,Outcome|A,a,2,CORRECT|A,a,1,INCORRECT",
        "Anon Student Id,Problem Name,First Attempt,Correct First Attempt|A,a,hint,0",
        "student,item,correct,attempt number|A,a,1,2|A,a,0,1",
    ],
)
def test_the_later_answer_is_listed_first(read, text):
    assert read(text).pairs(0)[0] == ("a", False)


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("student,question,points,total|A,a,1,1|A,b,1,2|B,a,0,1|B,b,2,2", [1, 0.5, 0, 1]),
        ("student,question,points,total|A,a,1,2|A,b,1,2|B,a,0,1|B,b,1,1", [1, 1, 0, 1]),
        ("student,question,points,marks available|A,a,1,2", [0.5]),
        ("name,Test /4,a /2,b /2|A,3,1,2|B,0,0,0|C,4,2,2", [0.5, 1, 0, 0, 1, 1]),
        ("name,a /4,b /2,c /2|A,4,1,2|B,0,0,0|C,4,2,2", [1, 0.5, 1, 0, 0, 0, 1, 1, 1]),
        ("student,q1,q2,q3,bonus|A,1,0,1,", [1, 0, 1]),
        ("student,item,correct,submitted,position,answered|A,a,1,x+1,left,yes", [1]),
        ("order_id,user_id,problem_id,skill_id,correct|1,A,p,k,1|1,A,p,m,1|2,A,q,k,0", [1, 0]),
        ("student,problem,step,correct|A,p,left,1|A,p,right,0", [1, 0]),
    ],
)
def test_the_first_answers(read, text, scores):
    responses = read(text)
    assert responses.first_attempts().score.tolist() == scores
    assert len(responses.answer) == len(scores) and responses.time is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("school,student,item,correct|X,A,a,1|Y,A,a,0", "two values of 'school'"),
        ("Q #,Q Text,Answer Match,Score,Out Of|1,a,x,1,1", "`student=`"),
        ("StartDate,Finished,Q1|Start Date,Finished,Ask|2026-03-01,True,True", "`key=`"),
    ],
)
def test_a_doubt_is_named(read, text, message):
    with pytest.raises(kst.KstError, match=message):
        read(text)


def test_a_column_to_keep_must_exist_in_any_layout(read):
    with pytest.raises(kst.KstError, match="No column is named 'time'"):
        read("student,item,correct|A,a,1", keep="time")
