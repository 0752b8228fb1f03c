"""What a study rests on, and what its reader must know before believing it."""

from dataclasses import dataclass

from engine.analysis.validity.assessments import StudiedAssessments
from engine.analysis.validity.cross_validation import ANSWER_FOLDS
from engine.analysis.validity.extra_problems import ExtraProblems
from engine.log.selection import Selection


@dataclass(frozen=True)
class StudyScope:
    title: str
    runs: list[int]
    kinds: list[str]
    simulated: bool  # some or all of the students
    real: bool
    imported: bool
    assessments: int
    unfinished: int
    students: int
    items: int
    answers: int
    extra_problems: int
    pairs: int  # extra problems that were also ordinary questions
    predicted: int  # answers
    walks: int
    unfinished_walks: int
    held_out: bool  # for want of extra problems
    fitted: bool  # on other students, in place of the logged model
    comparable: bool  # with the paper's figures

    def notes(self) -> list[str]:
        notes = []
        if self.simulated:
            notes.append(
                f"{'Some of the' if self.real else 'The'} students were simulated. They are easier "
                "to predict than real ones, so these figures do not show how real students fare."
            )
        if self.held_out:
            notes.append(
                "The log lacks extra problems, so answers were held out: each student's items were "
                f"hidden in {ANSWER_FOLDS} turns, and the first answer to each was predicted from "
                "the answers to the others. Items that were not chosen at random can be harder or "
                "easier to predict, so these figures are not comparable with the published ones."
            )
        if self.fitted:
            notes.append("Each student was predicted by a model fitted on other students only.")
        elif self.held_out or self.imported:
            notes.append("The predictions are those of the logged model; none was fitted here.")
        if self.imported and self.walks:
            notes.append(
                "The walks were read from practice on items that the students may not have been "
                "ready for, so a low mastery rate need not be the item's fault."
            )
        if self.unfinished:
            notes.append(f"Unfinished assessments were left out: {self.unfinished:,}.")
        if not self.held_out and (without := self.assessments - self.extra_problems):
            notes.append(f"Assessments without an extra problem were not checked: {without:,}.")
        return notes


def scope_of(
    studied: StudiedAssessments,
    selection: Selection,
    extras: ExtraProblems,
    predicted: int,
    held_out: bool,
    fitted: bool,
) -> StudyScope:
    runs = studied.runs or selection.runs
    is_simulated = [run.is_simulated for run in studied.runs]
    titles = {run.course or run.title: run.title for run in runs}  # a course has its latest
    return StudyScope(
        title=", ".join(dict.fromkeys(titles.values())),
        runs=[run.id for run in runs],
        kinds=list(selection.kinds),
        simulated=any(is_simulated),
        real=not all(is_simulated),
        imported=any(run.source == "imported" for run in runs),
        assessments=len(studied.assessments),
        unfinished=studied.unfinished,
        students=studied.students,
        items=len(studied.items),
        answers=len(studied.responses.answer),
        extra_problems=extras.count,
        pairs=len(extras.pairs),
        predicted=predicted,
        walks=len(studied.walks),
        unfinished_walks=int((~studied.walks.finished).sum()),
        held_out=held_out,
        fitted=fitted,
        comparable=bool(studied.runs) and not any(is_simulated) and not held_out,
    )
