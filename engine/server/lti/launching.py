"""A launch, from the platform's first request to the student's or the teacher's first page.

The browser's proof is kept in a partitioned cookie. Where a frame gets none, the platform keeps it
for the browser. Where it cannot, the launch goes on in a window of its own.
"""

import asyncio
import secrets
from functools import partial
from typing import Any
from urllib.parse import urlencode

from anyio import to_thread
from fastapi import Response
from fastapi.responses import JSONResponse

from engine.log import lms_classes, lms_platforms, lms_sessions
from engine.log.lms_classes import LinkedClass
from engine.log.lms_platforms import Platform
from engine.lti import activities, admission, deep_linking, login
from engine.lti.activities import KINDS, Choice
from engine.lti.chores import Chores
from engine.lti.login import AGAIN, LOGIN_SECONDS, RefusedError, State
from engine.lti.messages import Launch
from engine.lti.registration import Tool
from engine.lti.sites import require_among, site_of
from engine.server.guards import Anyone, Choosing, Entering, lms_cookie_name
from engine.server.routes import Routes
from engine.server.site import (
    CONTENT_POLICY,
    FormId,
    Text,
    class_path,
    see,
    set_cookie_for_frames,
)
from engine.server.visits import Visit

router = Routes(prefix="/lti")

_CHOICE_SECONDS = 3600
_ROSTER_SECONDS = 3600  # after which a student's launch has it fetched again
_ROSTER_PATIENCE = 3  # seconds for which a teacher's launch waits for it
_HINTS = "iss", "client_id", "lti_deployment_id", "login_hint", "lti_message_hint"
_STORAGE = "lti_storage_target"


def chores_of(visit: Visit) -> Chores:
    chores: Chores = visit.request.app.state.lms_chores
    return chores


def tool_of(visit: Visit) -> Tool:
    return Tool(visit.site.address(visit.request))


def scripted(visit: Visit, template: str, posts_to: str = "", **context: Any) -> Response:
    """A page that may run our script. Its forms say which site they come from."""
    page = visit.site.page(template, **context)
    policy = CONTENT_POLICY.replace("form-action 'self'", f"form-action 'self' {posts_to}".strip())
    page.headers["Content-Security-Policy"] = f"{policy}; script-src 'self'"
    page.headers["Referrer-Policy"] = "origin"
    return page


def _proof_cookie(state: State) -> str:
    return f"__Host-kst-launch-{state.name}"  # the prefix keeps sibling sites from setting it


@router.get("/keys")
async def key_set(visit: Anyone) -> Response:
    return JSONResponse(await to_thread.run_sync(chores_of(visit).caller.key.key_set))


async def _first_step(visit: Visit) -> tuple[Platform, dict[str, str]]:
    request = visit.request
    given = {**request.query_params, **(await request.form() if request.method == "POST" else {})}
    hints = {name: str(given[name]) for name in (*_HINTS, _STORAGE) if name in given}
    platform = await visit.site.read(partial(login.platform_for, visit.log, hints))
    visit.may_be_framed_by(platform.sites)
    return platform, hints


@router.get("/login")
@router.post("/login")
async def begin_login(visit: Anyone) -> Response:
    """The cookie is tried first, since a platform answers each request for a launch only once."""
    platform, hints = await _first_step(visit)
    state = State.new(platform)
    response = see(f"/lti/login/next?{urlencode(hints | {'state': state})}")
    set_cookie_for_frames(response, _proof_cookie(state), secrets.token_hex(20), "/", LOGIN_SECONDS)
    return response


@router.get("/login/next")
async def go_on_with_login(visit: Anyone, state: str = "") -> Response:
    platform, hints = await _first_step(visit)
    address = partial(login.login_address, platform, hints, tool_of(visit).launch)
    if proof := visit.request.cookies.get(_proof_cookie(began := State.read(state))):
        return see(address(began, proof))
    began, proof, target = State.new(platform), secrets.token_hex(20), hints.pop(_STORAGE, None)
    return scripted(
        visit,
        "lms_no_cookie.html",
        in_window=f"/lti/login?{urlencode(hints)}",
        storage=target and {"target": target, "sites": platform.sites, "key": began.name},
        proof=proof,
        next=address(began, proof),
    )


@router.post("/launch")
async def take_launch(
    visit: Anyone,
    state: Text = "",
    id_token: Text = "",
    error: Text = "",
    proof: Text = "",
    lti_storage_target: Text = "",
) -> Response:
    site, log, request = visit.site, visit.log, visit.request
    began = State.read(state)
    platform = await site.read(partial(lms_platforms.platform, log, began.platform))
    visit.may_be_framed_by(platform.sites)
    if error:
        raise RefusedError(f"The LMS did not launch the activity ({error[:50]}). {AGAIN}")
    launch = await login.verified(chores_of(visit).caller, platform, began, id_token)
    await login.check_deployment(site, platform, launch)
    cookie = request.cookies.get(_proof_cookie(began))
    # Only our own page may say what the platform has stored for this browser.
    is_stored = proof and request.headers.get("Origin") == site_of(tool_of(visit).base)
    if not (cookie or proof) and lti_storage_target:
        await site.read(partial(login.refuse_if_used, log, launch))
        storage = {"target": lti_storage_target, "sites": platform.sites, "key": began.name}
        return scripted(visit, "lms_proof.html", storage=storage, state=state, id_token=id_token)

    def claim() -> None:
        login.claim(log, began, cookie or (proof if is_stored else ""), launch)
        admission.dismiss_if_no_teacher(log, platform, launch)

    await site.write(claim)
    response = await _let_in(visit, platform, launch, bool(cookie))
    set_cookie_for_frames(response, _proof_cookie(began), "", "/", 0)
    return response


@router.get("/launch")
def show_launch_address(visit: Anyone) -> Response:
    raise RefusedError(f"This address is for your school's LMS. {AGAIN}")


async def _let_in(
    visit: Visit,
    platform: Platform,
    launch: Launch,
    has_cookies: bool,
    chosen: Choice | None = None,
) -> Response:
    site, log = visit.site, visit.log
    admission.require_role(launch)
    if launch.link_request:
        require_among(platform.sites, launch.link_request.deep_link_return_url)
    choice = chosen or await site.read(
        partial(admission.choice_for, log, site.rooms, platform, launch)
    )
    if choice is None:
        content = {"launch": launch.model_dump(by_alias=True), "has_cookies": has_cookies}
        issue = partial(lms_platforms.issue_ticket, log, "choice", platform.id, content)
        return see(f"/lti/choice/{await site.write(partial(issue, _CHOICE_SECONDS))}")
    if launch.role == "student":
        linked, response = await _let_student_in(visit, platform, launch, choice)
    else:
        enter = partial(_let_teacher_in, visit, platform, launch, choice, has_cookies)
        linked, response = await site.write(enter)
    if linked.roster_url and launch.role == "teacher":
        await asyncio.wait(
            [chores_of(visit).refresh_roster(linked.cohort)], timeout=_ROSTER_PATIENCE
        )
    elif linked.roster_url and (linked.roster_asked or 0) < log.clock() - _ROSTER_SECONDS:
        chores_of(visit).refresh_roster(linked.cohort)
    return response


async def _let_student_in(
    visit: Visit, platform: Platform, launch: Launch, choice: Choice
) -> tuple[LinkedClass, Response]:
    site, log, room = visit.site, visit.log, choice.room(visit.site.rooms)

    def enrol() -> tuple[LinkedClass, int, int, bool]:
        linked, activity = admission.place(room, platform, launch, choice)
        id = lms_classes.enrol(log, linked, platform.realm, launch.sub, launch.full_name)
        return linked, activity, id, site.is_far_behind(room, [id])

    def begin() -> str:
        activities.open_activity(room, student, activity, choice.kind)
        return lms_sessions.begin_student(log, student, platform.id, activity)

    linked, activity, student, is_behind = await site.write(enrol)
    if is_behind:
        await site.catch_up(room, [student])
    response = see(f"/s/{await site.write(begin)}")
    # On a shared computer, the teacher who came before is no longer signed in.
    set_cookie_for_frames(response, lms_cookie_name(visit.request), "", "/teacher", 0)
    return linked, response


def _let_teacher_in(
    visit: Visit, platform: Platform, launch: Launch, choice: Choice, has_cookies: bool
) -> tuple[LinkedClass, Response]:
    linked, _ = admission.place(choice.room(visit.site.rooms), platform, launch, choice)
    teacher = admission.admit_teacher(visit.log, platform, launch)
    if has_cookies:
        return linked, _signed_in(visit, platform, teacher, linked.cohort)
    content = {"teacher": teacher, "cohort": linked.cohort}
    code = lms_platforms.issue_ticket(visit.log, "entry", platform.id, content, LOGIN_SECONDS)
    return linked, see(f"/lti/entry/{code}")


def _signed_in(visit: Visit, platform: Platform, teacher: int, cohort: str) -> Response:
    response = see(class_path(cohort))
    session = lms_sessions.begin_teacher(visit.log, teacher, platform.id)
    set_cookie_for_frames(response, lms_cookie_name(visit.request), session, "/teacher", None)
    return response


@router.get("/entry/{code}")
def show_entry(visit: Entering) -> Response:
    return visit.page("lms_entry.html", cohort=visit.content["cohort"])


@router.post("/entry/{code}")
def enter(visit: Entering) -> Response:
    visit.use_up()
    return _signed_in(visit, visit.platform, **visit.content)


@router.get("/choice/{code}")
def show_choices(visit: Choosing, course: str = "") -> Response:
    rooms, launch = visit.site.rooms, Launch.model_validate(visit.content["launch"])
    taken = lms_classes.of_context(visit.log, admission.context_of(visit.platform, launch))
    likely = [own.course for own in taken if own.course in rooms] or list(rooms)
    named = [id for id in rooms if str(id) == course]
    shown = named or (likely if len(likely) == 1 and course != "other" else [])
    return visit.page(
        "lms_choice.html",
        path=visit.request.url.path,
        rooms=rooms,
        room=rooms[shown[0]] if shown else None,
        taken=[own.course for own in taken],
        kinds=KINDS,
    )


@router.post("/choice/{code}")
async def choose(
    visit: Choosing,
    course: FormId,
    kind: Text,
    area: Text = "",
) -> Response:
    launch = Launch.model_validate(visit.content["launch"])
    choice = activities.chosen(visit.site.rooms, course, kind, area)
    if launch.link_request:
        return see(f"{visit.request.url.path}/reply?{urlencode(choice.as_custom())}")
    await visit.site.write(visit.use_up)
    return await _let_in(visit, visit.platform, launch, visit.content["has_cookies"], choice)


@router.get("/choice/{code}/reply")
async def send_choice(visit: Choosing) -> Response:
    launch = Launch.model_validate(visit.content["launch"])
    if not (launch.link_request and (choice := Choice.from_custom(visit.request.query_params))):
        raise RefusedError(f"Nothing was chosen. {AGAIN}")
    title = choice.title(choice.room(visit.site.rooms))
    key, address = chores_of(visit).caller.key, launch.link_request.deep_link_return_url
    message = key, tool_of(visit), visit.platform, launch, choice, title
    return scripted(
        visit,
        "lms_reply.html",
        " ".join(visit.platform.sites),
        title=title,
        address=address,
        token=await to_thread.run_sync(deep_linking.reply, *message),
    )
