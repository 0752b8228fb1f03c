"""What plain tables call their columns and their rows of totals, as keywords."""


def _with(ending: str, words: str) -> list[str]:
    return [word + ending for word in words.split()]


_PEOPLE = "student anonstudent user person learner pupil participant respondent examinee"
_SKILLS = "topic skill kc"
_QUESTIONS = "question problem exercise exer"
_NUMBERED_PEOPLE = "student pupil learner participant candidate roll matriculation"

ID = _with("id", _PEOPLE)
ID += [word for end in ("number", "no", "code") for word in _with(end, _NUMBERED_PEOPLE)]
ID += ["subjectid", "candidateid", "idnumber", "sid", "sisid", "sisuserid"]
LOGIN = ["email", "emailaddress", "username", "login"]  # which a test may also ask about
ID += [*LOGIN, "loginid"]
PERSON = _PEOPLE.split()  # an id or a name
BARE_ID = ["id", "uid"]  # of a student, a row or a session
NAME = [word for word in _with("name", _PEOPLE) if word not in ID] + ["name", "fullname"]
FIRST_NAME = ["firstname", "givenname", "forename", "vorname", "voornaam", "prénom"]
LAST_NAME = ["lastname", "surname", "familyname", "nachname", "achternaam", "nomdefamille"]
STUDENT = [*ID, *PERSON, *BARE_ID, *NAME, "subject"]
COHORT = ["cohort", "class", "classname", "classid", "classcode", "classroom", "section"]
COHORT += ["homeroom", "klasse", "classe", "clase"]
PERHAPS_COHORT = ["school", "teacher", "group", "period"]

SKILL = [word + ending for word in _SKILLS.split() for ending in ("", "id", "name")]
QUESTION = [word + ending for word in _QUESTIONS.split() for ending in ("", "id", "name")]
ITEM = ["item", "itemid", "itemname", *QUESTION, *SKILL]

VERDICT = ["correct", "iscorrect", "right", "answeredcorrectly"]
SCORE = ["resp", "score", "outcome", "result", "points", "pointsearned", "mark", "marks"]
TYPED = ["given", "response", "answer", "studentanswer", "studentresponse", "useranswer"]
MARK = [*VERDICT, *SCORE, *TYPED]
OUT_OF = ["outof", "max", "maximum", "fullmarks", "pointspossible", "possiblepoints", "possible"]
OUT_OF += ["maxscore", "maxpoints", "maxmark", "maxmarks", "maximumscore", "maximumpoints"]
OUT_OF += ["pointsavailable", "marksavailable", "markspossible", "worth"]
WEIGHT = ["weight", "weighting", "value", "pointvalue", "questionweight", "questionvalue"]
KEY = ["key", "answerkey", "correctanswer", "rightanswer", "correctresponse", "solution"]

COUNTER = ["order", "orderid", "trial", "position", "step"]
ATTEMPT = ["attempt", "attemptnumber", "attemptno"]
CLOCK = ["timestamp", "datetime", "answered", "answeredat", "date", "time"]
CLOCK += ["submitted", "submittedat", "createdat", "starttime", "completedat", "attemptedat"]
CLOCK += ["when", "day", "datum", "fecha"]
# These give an order only if they hold counts or dates, and not text or flags.
ALSO_OTHERWISE = ["position", "step", "answered", "submitted", "when", "day"]
OCCASION = ["occasion", "assessment", "wave", "sitting", "timepoint"]
UNTIMED_OCCASION = ["session", "test", "phase", "term"]  # beside a time, these say nothing new

TOTAL = ["total", "totalscore", "totalpoints", "totalmarks", "score", "sum", "points", "grade"]
REMARKS = ["note", "notes", "comment", "comments", "remark", "remarks", "description"]
# These describe a person, and are often coded as 0 and 1.
COVARIATE = ["gender", "sex", "female", "male", "group", "treatment", "treat", "condition"]
COVARIATE += ["treated", "control", "ethnicity", "race", "minority", "ell", "esl", "iep", "frl"]
COVARIATE += ["girl", "boy", "eal", "lep", "sped", "pupilpremium", "geschlecht", "sexe", "sexo"]
# A topic may be named like any of these, and then its column holds nothing but answers.
BESIDE_ITEMS = {*STUDENT, *FIRST_NAME, *LAST_NAME, *COHORT, *COUNTER, *CLOCK, *OCCASION}
BESIDE_ITEMS |= {*UNTIMED_OCCASION, *TOTAL, *REMARKS, *ATTEMPT, "average", "mean", "nr", "no"}
BESIDE_ITEMS |= {"percent", "percentage", "track", "age", "school", "teacher"}

SUMMARY = {"average", "averages", "mean", "median", "total", "totals", "sum"}
SUMMARY |= {"overallaverage", "groupaverage", "classaverage", "percentcorrect"}
ALSO_NAMES = {"sum", "mean"}  # of people
