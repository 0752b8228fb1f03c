"""The courses that are served together, and which of them a class takes."""

from collections.abc import Sequence

from engine.classroom.room import Classroom
from engine.log import cohorts, courses, roster
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.store import Log
from kst.errors import KstError, quoted


class School:
    def __init__(self, rooms: Sequence[Classroom]) -> None:
        self.log: Log = rooms[0].log
        self.rooms = {room.course_id: room for room in rooms}

    def room(self, course: int | str | None = None) -> Classroom:
        """By a course's id or title. None will do where there is only one."""
        found = [
            room
            for id, room in self.rooms.items()
            if course is None or str(course) in (str(id), room.course.title)
        ]
        if len(found) != 1:
            titles = quoted([room.course.title for room in self.rooms.values()])
            raise KstError(f"Choose one of the courses: {titles}.")
        found[0].take_up_refit()
        return found[0]

    def course_of(self, cohort: str) -> int:
        """A class that has no course yet, as after an import, is shown in the oldest."""
        return cohorts.named(self.log, cohort).course or min(self.rooms)

    def room_of(self, cohort: str) -> Classroom:
        if (course := self.course_of(cohort)) not in self.rooms:
            title = courses.title(self.log, course)
            raise NotFoundError(f"This class takes {title!r}, which is not being served now.")
        (room := self.rooms[course]).take_up_refit()
        return room

    def room_of_student(self, student: int) -> Classroom:
        return self.room_of(roster.student(self.log, student).cohort)

    def set_course(self, cohort: str, course: int | str) -> None:
        with self.log.writing():
            id = self.room(course).course_id
            if id != cohorts.named(self.log, cohort).course and cohorts.has_begun(self.log, cohort):
                raise OutOfTurnError(
                    "The class keeps its course, since its students have begun it or are in other "
                    "classes too. Add a new class for the other course."
                )
            cohorts.set_course(self.log, cohort, id)
