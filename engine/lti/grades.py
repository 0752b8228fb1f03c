"""Sending the grades that the log owes.

Each try sends the grade as it is then, under a later timestamp than any before. A platform keeps
the latest timestamp, so a call that arrives late cannot put an older grade back.
"""

import asyncio
import json
import random
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from typing import Any

from engine.classroom.room import Classroom
from engine.log import lms_grades, lms_platforms
from engine.log.errors import StorageError
from engine.log.lms_grades import Owed
from engine.log.lms_platforms import Platform
from engine.lti import calls
from engine.lti.activities import Score, score_of
from engine.lti.calls import Caller, PlatformError
from engine.lti.keeper import Keeper
from engine.lti.messages import SCORE_SCOPE
from kst.errors import KstError

_AT_ONCE = 8  # calls to one platform, from one process
_FIRST_WAIT = 2  # seconds
_LONGEST_PAUSE = 60  # of all calls to a platform that is in trouble, unless it asks for more
_LONGEST_WAIT_IN_TROUBLE = 15 * 60  # of one grade
_LONGEST_WAIT_IF_REFUSED = 6 * 3600

_HEADERS = {"Content-Type": "application/vnd.ims.lis.v1.score+json"}
_LIKELY_CAUSES: dict[int | None, str] = {
    400: "This user may not be a student of the course.",
    404: "The activity or its column may have been deleted.",
    500: "The grade may be locked in the gradebook.",
}


class GradeSender:
    def __init__(self, keeper: Keeper, caller: Caller) -> None:
        self._keeper, self._log, self._caller = keeper, keeper.log, caller
        self._troubles: Counter[int] = Counter()  # in a row, by platform

    async def send_owed(self, platform_id: int) -> None:
        """Until nothing more can be sent to this platform just now."""
        keeper = self._keeper
        while found := await keeper.read(partial(self._look, platform_id)):
            platform, behind = found
            for room, students in behind:
                await keeper.catch_up(room, students)
            if held := await keeper.write(partial(self._hold, platform)):
                errors = await self._send_all(platform, held)
                await keeper.write(partial(self._settle, platform, held, errors))

    def _look(self, platform_id: int) -> tuple[Platform, list[tuple[Classroom, list[int]]]] | None:
        """If anything is owed: the platform, and whose traces must first be rebuilt elsewhere."""
        if not (owed := lms_grades.owed(self._log, platform_id, _AT_ONCE)):
            return None
        by_room = [
            (room, [grade.student for grade in owed if grade.course == course])
            for course, room in self._keeper.rooms.items()
        ]
        behind = [own for own in by_room if self._keeper.is_far_behind(*own)]
        return lms_platforms.platform(self._log, platform_id), behind

    def _hold(self, platform: Platform) -> list[tuple[Owed, Score]]:
        """Those that the LMS lacks. They are chosen again: another process may have been first."""
        log, held = self._log, []
        for grade in lms_grades.owed(log, platform.id, _AT_ONCE):
            try:
                if (room := self._keeper.rooms.get(grade.course)) is None:
                    raise KstError("This server does not offer the course now.")
                score = score_of(room, grade)
            except StorageError:
                raise
            except KstError as error:
                lms_grades.put_off(log, grade, str(error), _LONGEST_WAIT_IN_TROUBLE)
                continue
            if score is None or str(score) == grade.score:
                lms_grades.settle(log, grade, grade.score)
            else:  # long enough for a new token and the call itself
                held.append((lms_grades.hold(log, grade, 3 * calls.CALL_SECONDS), score))
        return held

    async def _send_all(
        self, platform: Platform, held: list[tuple[Owed, Score]]
    ) -> list[KstError | None]:
        try:
            await self._caller.token(platform, SCORE_SCOPE)
        except KstError as error:  # whatever the cause, it holds for all grades
            return [PlatformError(str(error), wait=getattr(error, "wait", None))] * len(held)
        return await asyncio.gather(*(self._send(platform, *own) for own in held))

    async def _send(self, platform: Platform, grade: Owed, score: Score) -> KstError | None:
        body = json.dumps(_message(grade, score))
        try:
            url = scores_address(grade.line_item)
            await self._caller.service(
                platform, SCORE_SCOPE, "POST", url, headers=_HEADERS, content=body
            )
        except PlatformError as error:
            cause = _LIKELY_CAUSES.get(error.status)
            return error.with_advice(cause) if cause else error
        except KstError as error:
            return error
        return None

    def _settle(
        self, platform: Platform, held: list[tuple[Owed, Score]], errors: list[KstError | None]
    ) -> None:
        for (grade, score), error in zip(held, errors, strict=True):
            if error is None:
                lms_grades.settle(self._log, grade, str(score))
                del self._troubles[platform.id]
                continue
            longest = _LONGEST_WAIT_IN_TROUBLE if _is_trouble(error) else _LONGEST_WAIT_IF_REFUSED
            lms_grades.put_off(self._log, grade, str(error), _backoff(grade.failures, longest))
        if troubles := [error for error in errors if error and _stops_all(error)]:
            self._pause(platform, troubles)

    def _pause(self, platform: Platform, errors: list[KstError]) -> None:
        asked = [error.wait or 0 for error in errors if isinstance(error, PlatformError)]
        seconds = max([_backoff(self._troubles[platform.id], _LONGEST_PAUSE), *asked])
        self._troubles[platform.id] += 1
        lms_grades.pause(self._log, platform.id, seconds, str(errors[0]))


def _stops_all(error: KstError) -> bool:
    """Moodle answers 500 for a locked grade, and that must hold up no other."""
    is_one_grade = isinstance(error, PlatformError) and error.status == 500 and not error.wait
    return _is_trouble(error) and not is_one_grade


def _is_trouble(error: KstError) -> bool:
    """It may soon pass, unlike a refusal."""
    if not isinstance(error, PlatformError):
        return False
    return error.status in (None, 408, 429) or (error.status or 0) >= 500 or bool(error.wait)


def _backoff(failures: int, longest: float) -> float:
    return float(min(_FIRST_WAIT * 3 ** min(failures, 20), longest)) * random.uniform(0.75, 1)


def scores_address(line_item: str) -> str:
    """
    >>> scores_address("https://lms.example.edu/lineitems/7/lineitem?type_id=2")
    'https://lms.example.edu/lineitems/7/lineitem/scores?type_id=2'
    """
    address, mark, query = line_item.partition("?")
    return f"{address.rstrip('/')}/scores{mark}{query}"


def _message(grade: Owed, score: Score) -> dict[str, Any]:
    message: dict[str, Any] = {
        "userId": grade.sub,
        "scoreGiven": score.given,
        "scoreMaximum": score.maximum,
        "activityProgress": "Completed" if score.finished else "Submitted",
        "gradingProgress": "FullyGraded",
        "timestamp": _written(datetime.fromtimestamp(grade.stamp, UTC)),
    }
    if score.finished:  # so that an outage makes nobody late
        message["submission"] = {"submittedAt": _written(score.finished)}
    if grade.delivered:  # else Canvas counts each new grade as one more attempt
        message["https://canvas.instructure.com/lti/submission"] = {"new_submission": False}
    return message


def _written(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")
