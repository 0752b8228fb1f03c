"""Adding students: a list is pasted or uploaded, previewed, and then confirmed."""

from typing import Annotated, Any

from anyio import to_process, to_thread
from fastapi import Form, Query, Response, UploadFile

from engine.classroom import enrolling
from engine.classroom.class_lists import ClassList, Listing, Reading, read_file, read_pasted
from engine.log import carried, links
from engine.log.store import digest_of
from engine.server.guards import Teacher
from engine.server.routes import Routes
from engine.server.site import Text, class_path, see
from engine.server.teacher.slips import see_slips
from engine.server.visits import CARRIED, Staff
from kst.errors import KstError

router = Routes()

_PREVIEW = "/teacher/list"
_Rows = Annotated[list[int] | None, Form()]


@router.post("/teacher/students")
async def take_list(
    visit: Teacher,
    cohort: Text = "",
    names: Text = "",
    course: Text = "",
    from_class: Text = "",
    file: UploadFile | None = None,
) -> Response:
    """Without a list, only the class is added."""
    content = await file.read() if file and file.filename else None

    def go_on(listing: Listing | None) -> Response:
        if listing is None:
            if from_class:
                raise KstError("Paste some names, or choose a file.")
            if found := visit.permit.find_class(cohort):
                raise KstError(f"You have the class {found!r} already.")
            return see(class_path(visit.permit.class_for(cohort, course or None), "/students"))
        if not visit.permit.find_class(cohort, course or None):
            visit.site.school.room(course or None)  # refuses an unknown course
        return visit.see(_PREVIEW, listing=listing, cohort=cohort, course=course)

    try:
        if content is not None and names.strip():
            raise KstError("Either paste the names or choose a file, not both.")
        listing = await to_thread.run_sync(read_pasted, names) if names.strip() else None
        if content is not None:
            listing = await to_process.run_sync(read_file, content, cohort)
        return await visit.write_once(lambda: go_on(listing))
    except KstError as error:
        back = class_path(cohort, "/students") if from_class else "/teacher"
        typed = {"problem": str(error), "cohort": cohort, "names": names, "course": course}
        return await visit.site.write(lambda: visit.see(f"{back}#add", **typed))


def _preview(visit: Staff) -> dict[str, Any]:
    """The list as the address says to read it."""
    given, query = visit.carried, visit.request.query_params
    typed, course = query.get("cohort", given["cohort"]), given["course"] or None
    own = ClassList(Listing(*given["listing"]), typed)
    context = {"list": own, "typed": typed, "chosen_course": course, "key": query[CARRIED]}
    context |= {"reading": (reading := own.likely_reading()), "lines": [], "found": None}
    try:
        if "name" in query:
            context["reading"] = reading = Reading.from_texts(query, own.columns)
        context["found"] = visit.permit.find_class(typed, course)
        context["lines"] = enrolling.compare(visit.permit, own.entries(reading), typed, course)
    except KstError as error:
        context["problem"] = str(error)
    return context | {"seen": digest_of(repr((context["found"], context["lines"])))}


@router.get(_PREVIEW)
def show_preview(visit: Teacher, changed: Annotated[str, Query()] = "") -> Response:
    if "listing" not in visit.carried:
        return visit.page("list_gone.html")
    context = _preview(visit)
    holders = links.holders(visit.log, context["found"] or "")
    here = f"{_PREVIEW}?{visit.request.url.query}"
    return visit.page("list.html", holders=holders, here=here, is_changed=changed, **context)


@router.post(_PREVIEW)
def confirm(visit: Teacher, seen: Text = "", add: _Rows = None, skip: _Rows = None) -> Response:
    """Only what the teacher has seen is done, and the list is then forgotten."""
    if "listing" not in visit.carried:
        return see(_PREVIEW)
    context = _preview(visit)
    if seen != context["seen"] or "problem" in context:
        return see(f"{_PREVIEW}?{visit.request.url.include_query_params(changed='yes').query}")
    lines = enrolling.chosen(context["lines"], set(add or ()), set(skip or ()))
    cohort, codes = enrolling.enrol(visit.permit, lines, context["typed"], context["chosen_course"])
    carried.drop(visit.log, _PREVIEW, context["key"])
    return see_slips(visit, cohort, codes) if codes else see(class_path(cohort, "/students"))
