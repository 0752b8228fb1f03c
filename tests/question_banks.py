"""Small question banks in other tools' formats, and ways to meet their questions."""

import zipfile
from base64 import b64decode, b64encode
from html import escape

import items
from items.bank import Bank

PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def imported(folder, source, name="bank.xml", **options):
    path = folder / name
    path.write_text(source, encoding="utf-8")
    return items.import_questions(path, **options)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def ask(result, name, seed=0):
    """An instance of the question that the source calls `name`."""
    [row] = result.imported[result.imported["name"] == name].itertuples()
    return Bank(result.course.topics).instance(row.topic, seed, row.position - 1)


def accepted(instance, *typed):
    return [text for text in typed if instance.check(text).kind == "right"]


def reasons(result):
    return dict(zip(result.left_out["name"], result.left_out["reason"], strict=True))


def quiz(*questions):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n{"".join(questions)}</quiz>'


def category(path):
    return f'<question type="category"><category><text>{path}</text></category></question>\n'


def question(kind, name, text, *parts, files="", format="html"):
    return (
        f'<question type="{kind}"><name><text>{name}</text></name>\n'
        f'<questiontext format="{format}"><text><![CDATA[{text}]]></text>{files}</questiontext>\n'
        f"{''.join(parts)}</question>\n"
    )


def answer(text, percent=100, feedback="", more="", **tags):
    more += "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags.items())
    return (
        f'<answer fraction="{percent}"><text>{escape(text)}</text>{more}'
        f"<feedback><text>{escape(feedback)}</text></feedback></answer>\n"
    )


def file(name, content=PNG):
    return f'<file name="{name}" path="/" encoding="base64">{b64encode(content).decode()}</file>'


def datasets(**columns):
    definitions = "".join(
        f"<dataset_definition><name><text>{name}</text></name><minimum><text>2</text></minimum>"
        "<maximum><text>9</text></maximum><decimals><text>1</text></decimals><dataset_items>"
        + "".join(
            f"<dataset_item><number>{n}</number><value>{value}</value></dataset_item>"
            for n, value in enumerate(values, 1)
        )
        + "</dataset_items></dataset_definition>\n"
        for name, values in columns.items()
    )
    return f"<dataset_definitions>{definitions}</dataset_definitions>"


MOODLE = quiz(
    category("$course$/top/Default for Physics/Mechanics/Speed"),
    question(
        "calculated",
        "Fall",
        r"<p>A stone falls {h} m, so \(t = \sqrt{\frac{2 \cdot {h}}{ g }}\). Take g = {g}.</p>",
        answer("sqrt(2*{h}/{g})", tolerance=0.01, tolerancetype=1),
        answer("2*{h}/{g}", 0, "Take the root of {=2*{h}/{g}}.", correctanswerlength=1),
        "<units><unit><multiplier>1</multiplier><unit_name>s</unit_name></unit></units>",
        datasets(h=[20, 45, 1200], g=[10, 9.8, 1.6]),
    ),
    question(
        "numerical",
        "Gravity",
        "What is g?",
        answer("9.81", tolerance=0.02),
        answer("9.81", 50, "Nearly.", tolerance=1),
        answer("*", 0, "It is a little below ten metres per second squared."),
    ),
    category("$course$/top/Default for Physics/Mechanics/Forces"),
    question(
        "multichoice",
        "Arrow",
        '<p>Which force is this?</p><img src="@@PLUGINFILE@@/an%20arrow.png" alt="It\'s down">',
        answer("<p>Weight, $$mg$$</p>", feedback="Well done!"),
        answer("<p>Friction</p>", -25, "Friction acts along the floor."),
        answer("<p>Lift</p>", 0),
        "<shuffleanswers>true</shuffleanswers>",
        "<generalfeedback><text>Weight points down.</text></generalfeedback>",
        "<incorrectfeedback><text>Your answer is incorrect.</text></incorrectfeedback>",
        files=file("an arrow.png"),
    ),
    question("truefalse", "Mass", "Mass is a force.", answer("false"), answer("true", 0, "No.")),
    question("shortanswer", "Unit", "Name the unit of force.", answer("newton"), answer("N")),
    question("stack", "Derivative", "Differentiate {@p@}."),
)

GIFT = r"""// A comment
$CATEGORY: top/Arithmetic/Sums

::Sum::What is 2 + 2? {=4 ~3#One more. ~5 ####Count on from 2.}

::Gap::Two \= one {~minus ~=plus} one.

::Even::4 is even.{T#It is twice 2.#Good.}

::Pi::[html]Give \\(\\pi\\) to within <b>0.01</b>. {#3.14:0.01}

::Range::Name a number from 1 to 5. {#1..5}

$CATEGORY: top/Arithmetic/Words
::Word::Write 2 in words\: {=two =%50%too#Check the spelling.}
::Set::[markdown]Is **this** a set: \{1, 2\}, $$a_1 * b_1 * c$$? {TRUE}

::Pairs::Match. {=a -> 1 =b -> 2}

::Primes::Which are prime? {~%50%2 ~%50%3 ~%-100%4}
"""


def material(html):
    return f'<material><mattext texttype="text/html">{escape(html)}</mattext></material>'


def rule(test, score=None, feedback=None, goes_on=False):
    setting = "" if score is None else f'<setvar action="Set" varname="SCORE">{score}</setvar>'
    showing = f'<displayfeedback linkrefid="{feedback}"/>' if feedback else ""
    return (
        f'<respcondition continue="{"Yes" if goes_on else "No"}">'
        f"<conditionvar>{test}</conditionvar>{setting}{showing}</respcondition>"
    )


def field(label, entry):
    return (
        f"<qtimetadata><qtimetadatafield><fieldlabel>{label}</fieldlabel>"
        f"<fieldentry>{entry}</fieldentry></qtimetadatafield></qtimetadata>"
    )


def canvas_item(kind, name, text, response, rules, more="", **feedback):
    texts = (f'<itemfeedback ident="{k}">{material(v)}</itemfeedback>' for k, v in feedback.items())
    return (
        f'<item ident="{name}" title="{name}"><itemmetadata>{field("question_type", kind)}'
        f"{field('assessment_question_identifierref', name)}</itemmetadata>\n"
        f"<presentation>{material(f'<div>{text}</div>')}{response}</presentation>\n"
        f"<resprocessing>{''.join(rules)}</resprocessing>{more}{''.join(texts)}</item>\n"
    )


def picked(*choices):
    labels = (
        f'<response_label ident="{n}">{material(own)}</response_label>'
        for n, own in enumerate(choices)
    )
    return f"<response_lid><render_choice>{''.join(labels)}</render_choice></response_lid>"


def typed(kind="String"):
    return (
        f'<response_str><render_fib fibtype="{kind}"><response_label/></render_fib></response_str>'
    )


def canvas(*parts, tag="assessment", title="Week 1"):
    return (
        '<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">'
        f'<{tag} ident="quiz1" title="{title}"><section ident="root_section">{"".join(parts)}'
        f"</section></{tag}></questestinterop>"
    )


CAPITAL = canvas_item(
    "short_answer_question",
    "Capital",
    "The capital of France?",
    typed(),
    [rule("<varequal>Paris</varequal><varequal>Lutetia</varequal>", 100)],
)
CANVAS = canvas(
    canvas_item(
        "multiple_choice_question",
        "Root",
        '<img class="equation_image" data-equation-content="\\sqrt{9}" src="/equation_images/x">?',
        picked("9", "3", "81"),
        [
            rule("<other/>", feedback="general_fb", goes_on=True),
            rule("<varequal>2</varequal>", feedback="squared", goes_on=True),
            rule("<varequal>1</varequal>", 100),
            rule("<other/>", feedback="general_incorrect_fb", goes_on=True),
        ],
        general_fb="Three threes are nine.",
        squared="That is the square.",
        general_incorrect_fb="Look for a number whose square is 9.",
    ),
    CAPITAL,
    canvas_item(
        "numerical_question",
        "Margin",
        "About 77?",
        typed("Decimal"),
        [
            rule(
                "<or><varequal>77.0</varequal>"
                "<and><vargte>70.0</vargte><varlte>84.0</varlte></and></or>",
                100,
            )
        ],
    ),
    '<section title="Doubles">',
    canvas_item(
        "calculated_question",
        "Double",
        "Double [x], in [cm].",
        typed("Decimal"),
        [rule("<other/>", 100)],
        "<itemproc_extension><calculated><answer_tolerance>10%</answer_tolerance>"
        "<formulas><formula>2*x</formula></formulas><var_sets>"
        '<var_set><var name="x">4.50</var><answer>9.0</answer></var_set>'
        '<var_set><var name="x">50</var><answer>1*10^2</answer></var_set>'
        "</var_sets></calculated></itemproc_extension>",
    ),
    "</section>",
    canvas_item("multiple_answers_question", "Several", "Which?", picked("a", "b"), []),
)


def qti2(name, base_type, declared, body, rest=""):
    return (
        f'<assessmentItem xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1" title="{name}">\n'
        f'<responseDeclaration identifier="R" cardinality="single" baseType="{base_type}">'
        f"{declared}</responseDeclaration>\n"
        '<outcomeDeclaration identifier="SCORE" cardinality="single" baseType="float"/>\n'
        f"<itemBody>{body}</itemBody>\n{rest}</assessmentItem>"
    )


ENTRY = '<textEntryInteraction responseIdentifier="R"/>'
SCORE = '<setOutcomeValue identifier="SCORE"><baseValue baseType="float">1</baseValue>'
SCORE += "</setOutcomeValue>"
QTI2_CHOICE = qti2(
    "Half",
    "identifier",
    "<correctResponse><value>B</value></correctResponse>",
    '<choiceInteraction responseIdentifier="R" shuffle="true"><prompt>What is '
    '<math xmlns="http://www.w3.org/1998/Math/MathML"><mfenced><mfrac><mn>1</mn><mn>2</mn></mfrac>'
    '<mn>3</mn></mfenced></math>?</prompt><simpleChoice identifier="A">A set'
    '<feedbackInline outcomeIdentifier="F" identifier="A" showHide="show">Sets have braces.'
    '</feedbackInline></simpleChoice><simpleChoice identifier="B">A point</simpleChoice>'
    '</choiceInteraction><rubricBlock view="scorer">It is B.</rubricBlock>',
    '<responseProcessing><responseCondition><responseIf><match><variable identifier="R"/>'
    f'<correct identifier="R"/></match>{SCORE}</responseIf></responseCondition>'
    '<setOutcomeValue identifier="F"><variable identifier="R"/></setOutcomeValue>'
    "</responseProcessing>",
)
QTI2_TEMPLATE = qti2(
    "Divide",
    "float",
    "",
    f'<p>Divide <printedVariable identifier="A" format="%.1f"/> by 7: {ENTRY}</p>',
    '<templateProcessing><setTemplateValue identifier="A"><randomInteger min="10" max="40" '
    'step="10"/></setTemplateValue><templateConstraint><not><match><variable identifier="A"/>'
    '<baseValue baseType="integer">30</baseValue></match></not></templateConstraint>'
    '<setCorrectResponse identifier="R"><divide><variable identifier="A"/>'
    '<baseValue baseType="integer">7</baseValue></divide></setCorrectResponse></templateProcessing>'
    '<responseProcessing><responseCondition><responseIf><equal toleranceMode="absolute" '
    'tolerance="0.05"><variable identifier="R"/><correct identifier="R"/></equal>'
    f"{SCORE}</responseIf></responseCondition></responseProcessing>",
)
