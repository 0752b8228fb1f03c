"""The administrator's registrations, and what a teacher does about a class's roster and grades."""

from functools import partial
from typing import Annotated

from fastapi import Form, Response
from pydantic import BaseModel

from engine.log import lms_classes, lms_grades, lms_platforms, roster
from engine.log.lms_platforms import Platform
from engine.lti import registration
from engine.lti.registration import INVITATION_DAYS
from engine.lti.sites import site_of, typed_sites
from engine.server.guards import Administrator, InClass, Registering
from engine.server.lti.launching import chores_of, scripted, tool_of
from engine.server.routes import Routes
from engine.server.site import LARGEST_ID, FormId, Id, Text, class_path, see
from engine.server.visits import Visit
from kst.errors import KstError

router = Routes()

_LIST = "/teacher/lms"


class _Typed(BaseModel, str_strip_whitespace=True):
    name: str = ""
    issuer: str = ""
    client_id: str = ""
    deployments: str = ""
    login_url: str = ""
    token_url: str = ""
    keys_url: str = ""
    sites: str = ""
    audience: str = ""


def _address_problem(visit: Visit) -> str | None:
    try:
        site_of(tool_of(visit).base)
    except KstError:
        return "An LMS needs an https:// address. Put the server behind TLS, and state that one."
    return None


@router.get(_LIST)
def show_platforms(visit: Administrator) -> Response:
    deployments = partial(lms_platforms.deployments, visit.log)
    return visit.page(
        "lms_platforms.html",
        platforms=[
            (own, deployments(own.id), deployments(own.id, accepted=False))
            for own in lms_platforms.platforms(visit.log)
        ],
        tool=tool_of(visit),
        address_problem=_address_problem(visit),
        days=INVITATION_DAYS,
    )


@router.post(f"{_LIST}/invitations")
def invite_platform(visit: Administrator, name: Text = "", sites: Text = "") -> Response:
    try:
        content = {
            "name": roster.tidy_name(name, "The name of the LMS"),
            "sites": typed_sites(sites),
        }
        if not content["sites"]:
            raise KstError("Give the address of the LMS.")
    except KstError as error:
        return visit.see(_LIST, problem=str(error), name=name, sites=sites)
    seconds = INVITATION_DAYS * 86_400
    code = lms_platforms.issue_ticket(visit.log, "registration", None, content, seconds)
    return visit.see(_LIST, link=f"{tool_of(visit).base}/lti/register/{code}")


@router.get("/lti/register/{code}")
async def register(
    visit: Registering, openid_configuration: str = "", registration_token: str = ""
) -> Response:
    """The LMS opens this in a frame. It is used up only once a registration is made."""
    if not openid_configuration:
        return visit.site.page("lms_registered.html", platform=None)
    name, sites = visit.content["name"], visit.content["sites"]
    platform, deployments = await registration.register(
        chores_of(visit).caller,
        tool_of(visit),
        name,
        sites,
        openid_configuration,
        registration_token,
    )

    def save() -> None:
        visit.use_up()
        lms_platforms.add_or_renew(visit.log, platform, deployments)

    await visit.site.write(save)
    return scripted(visit, "lms_registered.html", platform=platform, deployments=deployments)


def _typed_for(visit: Visit, own: Platform) -> dict[str, str]:
    implied = set(map(site_of, (own.login_url, own.token_url, own.keys_url)))
    return own._asdict() | {
        "deployments": " ".join(lms_platforms.deployments(visit.log, own.id)),
        "sites": " ".join(site for site in own.sites if site not in implied),
        "audience": "" if own.audience == own.token_url else own.audience,
    }


def _save(visit: Visit, typed: _Typed, id: int) -> Response:
    try:
        fields = typed.model_dump(exclude={"deployments", "sites"})
        platform = registration.described(**fields, sites=typed_sites(typed.sites))._replace(id=id)
        lms_platforms.save(visit.log, platform, registration.typed_deployments(typed.deployments))
    except KstError as error:
        return visit.see(visit.request.url.path, problem=str(error), typed=typed.model_dump())
    return see(_LIST)


@router.get(f"{_LIST}/new")
def show_new_platform(visit: Administrator) -> Response:
    return visit.page("lms_platform.html", platform=None, saved={}, tool=tool_of(visit))


@router.post(f"{_LIST}/new")
def add_platform(visit: Administrator, typed: Annotated[_Typed, Form()]) -> Response:
    return _save(visit, typed, 0)


@router.get(f"{_LIST}/{{id}}")
def show_platform(visit: Administrator, id: Id) -> Response:
    own = lms_platforms.platform(visit.log, id)
    saved = _typed_for(visit, own)
    return visit.page("lms_platform.html", platform=own, saved=saved, tool=tool_of(visit))


@router.post(f"{_LIST}/{{id}}")
def change_platform(visit: Administrator, id: Id, typed: Annotated[_Typed, Form()]) -> Response:
    return _save(visit, typed, lms_platforms.platform(visit.log, id).id)


@router.post(f"{_LIST}/{{id}}/deployments")
def accept_deployment(visit: Administrator, id: Id, deployment: Text) -> Response:
    lms_platforms.accept_deployment(visit.log, id, deployment)
    return see(_LIST)


@router.post(f"{_LIST}/{{id}}/remove")
def remove_platform(visit: Administrator, id: Id) -> Response:
    lms_platforms.remove(visit.log, id)
    return see(_LIST)


@router.post("/teacher/class/lms/roster")
async def fetch_roster(visit: InClass) -> Response:
    await chores_of(visit).refresh_roster(visit.cohort)
    return see(class_path(visit.cohort, "/settings"))


@router.post("/teacher/class/lms/retry")
def retry_grades(
    visit: InClass, activity: Annotated[int | None, Form(ge=1, le=LARGEST_ID)] = None
) -> Response:
    """Those that are owed, or all of one activity."""
    if activity:
        lms_classes.send_grades_again(visit.log, visit.cohort, activity)
    else:
        lms_grades.retry(visit.log, visit.cohort)
    return visit.see(
        class_path(visit.cohort, "/settings"), is_retrying=not activity, resent=activity
    )


@router.post("/teacher/class/lms/stop")
def stop_grading(visit: InClass, activity: FormId) -> Response:
    lms_classes.stop_grading(visit.log, visit.cohort, activity)
    return see(class_path(visit.cohort, "/settings"))
