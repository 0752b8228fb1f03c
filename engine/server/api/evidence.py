"""Growth, gain and trust."""

from typing import Any

from engine.classroom.growth.measure import ClassGrowth, StudentGrowth, class_growth
from engine.classroom.trust import ClassTrust, class_trust
from engine.server import jobs
from engine.server.api import api_routes
from engine.server.guards import CallerInClass, CallerWithStudent
from engine.server.teacher.evidence import growth_of

router = api_routes()


@router.get("/classes/{name:path}/growth")
async def get_class_growth(visit: CallerInClass) -> ClassGrowth:
    """First, now and change, over time, for the class and each of its students."""
    return await visit.elsewhere(class_growth, visit.cohort)


@router.get("/students/{id}/growth")
async def get_student_growth(visit: CallerWithStudent) -> StudentGrowth:
    """First, now and change, over time."""
    return await growth_of(visit)


@router.get("/classes/{name:path}/gain")
async def get_class_gain(visit: CallerInClass) -> dict[str, Any]:
    """Each student's first full assessment beside their last, as `kst gain --json` gives it."""
    return await visit.elsewhere(jobs.gain, visit.cohort)


@router.get("/classes/{name:path}/trust")
async def get_class_trust(visit: CallerInClass) -> ClassTrust:
    """How well the predictions of the class's answers held."""
    return await visit.elsewhere(class_trust, visit.cohort)
