"""A small course, and students who work it out from what they are shown."""

import re

COURSE = """
title = "Sums <b>"

[[topic]]
name = "Add"
area = "Numbers"
[[topic.question]]
let = "a = between(1000, 4000)\\nb = between(1000, 4000)"
text = "What is {a} + {b}?"
answer = "{a + b}"
slips = ["{a + b + 1}"]
explanation = "Count on from {a}."

[[topic]]
name = "Subtract"
area = "Numbers"
needs = ["Add"]
[[topic.question]]
let = "a = between(6000, 9000)\\nb = between(1000, 2000)"
text = "What is {a} - {b}?"
answer = "{a - b}"
explanation = "Count back from {a}."

[[topic]]
name = "x^2 (a+b), <b>"
area = "=Products"
needs = ["Subtract"]
[[topic.question]]
let = "a = between(200, 900)\\nb = between(20, 90)"
text = "What is {a} * {b}?"
answer = "{a * b}"
choices = ["{a * b}", "{a * b + 10}", "{a * b - 10}", "{a * b + 100}"]
"""
PRODUCT = "x^2 (a+b), <b>"
# Added to the course, they give a student who can add five topics to choose from.
SIDE_TOPICS = "".join(
    f"""
[[topic]]
name = "{name}"
area = "Stories"
needs = ["Add"]
[[topic.question]]
let = "a = between(100, 400)\\nb = between(100, 400)"
text = "What is {{a}} + {{b}}?"
answer = "{{a + b}}"
slips = ["{{a + b + 1}}"]
"""
    for name in ("Coins", "Miles", "Pages", "Votes")
)


def solve(text):
    """The sign and the value of the sum in a prompt or a page."""
    a, sign, b = re.search(r"What is ([\d,]+) (.) ([\d,]+)\?", text).groups()
    a, b = int(a.replace(",", "")), int(b.replace(",", ""))
    return sign, a + b if sign == "+" else a * b if sign in "*\N{MULTIPLICATION SIGN}" else a - b


def finish(room, student, knows=("Add",)):
    """Answer to the end of the assessment or walk, and give the last reply."""
    question, reply = room.work(student).question, None
    while question:
        reply = room.answer(student, question.number, question.item in knows)
        question = reply.next
    return reply


def stored(room, student):
    """The standing, and the trace with the steps that wait beside it."""
    standing, accounts = room.work(student).standing, room.accounts
    ledger = accounts._load(accounts._key(student)) or accounts._rebuild(accounts._key(student))
    return standing, ledger.stored()


def rebuilt(room, student):
    with room.log.writing():
        room.log.db.execute("DELETE FROM traces")
    return stored(room, student)
