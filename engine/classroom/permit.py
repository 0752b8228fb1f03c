"""What a teacher, an API key or the administrator may reach. It is decided here alone.

What is out of reach is refused just like what does not exist.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from engine.classroom.school import School
from engine.log import access, cohorts, erasure, roster, teachers
from engine.log.access import Actor
from engine.log.errors import ForbiddenError, NotFoundError
from engine.log.roster import Student
from kst.errors import KstError


class Placement(NamedTuple):
    """A student's classes, as one teacher may know them."""

    classes: list[str]
    others: list[str]  # of the same course, which the student could join
    is_shared: bool  # with a class that is out of reach


class Permit:
    def __init__(self, school: School, actor: Actor) -> None:
        self.school, self.log, self.actor = school, school.log, actor

    def require_administrator(self) -> None:
        if not self.actor.is_administrator:
            raise ForbiddenError("Only the administrator may do this.")

    def require_person(self) -> None:
        if self.actor.is_key:
            raise ForbiddenError("An API key may not do this. Send your own secret.")

    def classes(self) -> dict[str, tuple[int, int]]:
        """As `roster.classes` gives them."""
        return roster.classes(self.log, self.actor.cohorts)

    def cohort(self, name: str) -> str:
        if not self.actor.sees(name):
            raise NotFoundError(f"There is no class {name!r}.")
        return roster.require_class(self.log, name)

    def cohort_or_all(self, name: str | None) -> str | None:
        """None stands for the whole log, which is one table only while it has one course."""
        if name is not None:
            return self.cohort(name)
        names = list(self.classes())
        courses = {*self.school.rooms, *map(self.school.course_of, names)}
        if self.actor.cohorts is None and len(courses) == 1:
            return None
        if len(names) != 1:
            raise KstError("Say which class you mean.")
        return names[0]

    def student(self, id: int) -> Student:
        """As a member of a class that is within reach."""
        if not (seen := self.classes_of(id)):
            raise NotFoundError(f"There is no student {id}.")
        return roster.student(self.log, id)._replace(cohort=seen[0])

    def students(self, cohort: str | None = None) -> list[Student]:
        if cohort is not None:
            return roster.students(self.log, self.cohort(cohort))
        return [own for own in roster.students(self.log) if self.actor.sees(own.cohort)]

    def classes_of(self, student: int) -> list[str]:
        """Those within reach."""
        return list(filter(self.actor.sees, roster.classes_of(self.log, student)))

    def classes_taking(self, cohort: str | None, course: int | str | None = None) -> list[str]:
        """Those within reach that take the course of a class or, without one, this course."""
        id = self.school.course_of(cohort) if cohort else self.school.room(course).course_id
        return [own for own in self.classes() if self.school.course_of(own) == id]

    def placement(self, student: int) -> Placement:
        own = self.classes_of(self.student(student).id)
        others = [cohort for cohort in self.classes_taking(own[0]) if cohort not in own]
        return Placement(own, others, len(own) < len(roster.classes_of(self.log, student)))

    def find_class(self, name: str, course: int | str | None = None) -> str | None:
        """The class within reach that a typed name means, whatever its capitals and spaces.

        If there is one, and a course is given, it must take that course.
        """
        name = roster.tidy_name(name, "The name of a class")
        found: str | None
        try:
            found = self.cohort(name)
        except NotFoundError:
            own = self.classes()
            found = roster.spelled_like(name, own) or self._given_instead(name, own)
        if found and course and self.school.course_of(found) != self.school.room(course).course_id:
            raise KstError(f"The class {found!r} takes another course.")
        return found

    def class_for(self, name: str, course: int | str | None = None) -> str:
        """The class that a typed name means, which is added if there is none."""
        with self.log.writing():
            self._take_up_new_classes()
            if found := self.find_class(name, course):
                return found
            name = roster.tidy_name(name)
            if self.actor.is_limited:
                raise NotFoundError(f"There is no class {name!r}.")
            # Where the administrator names no class, no teacher is to get the students.
            taken = *roster.classes(self.log), roster.DEFAULT_CLASS, cohorts.NO_COHORT
            if roster.spelled_like(name, taken):
                name = self._with_own_name(name)
            name = cohorts.free_name(self.log, name)
            cohorts.add(self.log, name, self.school.room(course).course_id)
            if self.actor.teacher is not None:
                teachers.share(self.log, name, self.actor.teacher)
                self._take_up_new_classes()
            return name

    def _take_up_new_classes(self) -> None:
        """Another request of the same teacher may have added one since this was admitted."""
        if self.actor.teacher is not None and not self.actor.is_limited:
            own = teachers.classes_of(self.log, self.actor.teacher)
            self.actor = self.actor._replace(cohorts=own)

    def _given_instead(self, name: str, classes: Collection[str]) -> str | None:
        """The one that `class_for` has added under another name, since this was taken."""
        variant = self._with_own_name(name)
        if variant == name and not cohorts.is_taken(self.log, name):
            return None
        unnumbered = {re.sub(r" \(\d+\)$", "", own): own for own in classes}
        found = roster.spelled_like(variant, unnumbered)
        return roster.spelled_like(variant, classes) or (found and unnumbered[found])

    def _with_own_name(self, name: str) -> str:
        if self.actor.teacher is None:
            return name
        own = f" ({teachers.teacher(self.log, self.actor.teacher).name[:40]})"
        return name[: roster.LONGEST_NAME - len(own) - len(" (99)")] + own

    def enrol(
        self, name: str, cohort: str | None, course: int | str | None, outside_id: str | None
    ) -> Student:
        """With a known id, and a class of the same course, the student keeps their work.

        Without a class, a known id means that student wherever they are.
        """
        with self.log.writing():
            self._take_up_new_classes()
            if cohort is None and outside_id is not None:
                for id in roster.with_outside_id(self.log, outside_id):
                    with suppress(NotFoundError):
                        room = self.school.room_of((known := self.student(id)).cohort)
                        if course is None or room is self.school.room(course):
                            return known
            if cohort is None:
                only = list(self.actor.cohorts or ()) if self.actor.is_limited else []
                cohort = only[0] if len(only) == 1 else roster.DEFAULT_CLASS
            own = self.class_for(cohort, course)
            if outside_id is None:
                return roster.enrol(self.log, [name], own)[0]._replace(cohort=own)

            def is_kin(other: str) -> bool:
                return self.actor.sees(other) and self._share_course(own, other)

            return roster.enrol_by_id(self.log, outside_id, name, own, is_kin)

    def _share_course(self, one: str, other: str) -> bool:
        return self.school.course_of(one) == self.school.course_of(other)

    def join(self, student: int, cohort: str) -> None:
        """Put a student into a further class of the same course."""
        if not self._share_course(self.student(student).cohort, self.cohort(cohort)):
            raise KstError(
                f"The class {cohort!r} takes another course. Add the student to it anew."
            )
        roster.join(self.log, student, cohort)

    def leave(self, student: int, cohort: str) -> None:
        roster.leave(self.log, self.student(student).id, self.cohort(cohort))

    def erase_student(self, id: int) -> bool:
        """False for one who is also in classes out of reach, and so only leaves the others."""
        with self.log.writing():
            own = roster.classes_of(self.log, self.student(id).id)
            if is_erased := all(map(self.actor.sees, own)):
                erasure.delete(self.log, [id])
            else:
                for cohort in filter(self.actor.sees, own):
                    roster.leave(self.log, id, cohort)
        return is_erased

    def erase_class(self, cohort: str) -> None:
        """Those who are in other classes too only leave this one."""
        with self.log.writing():
            for student in self.students(cohort):
                if len(roster.classes_of(self.log, student.id)) > 1:
                    roster.leave(self.log, student.id, cohort)
            erasure.delete(self.log, [own.id for own in self.students(cohort)], cohort)

    def add_key(self, name: str, limit: Collection[str] | None) -> tuple[int, str]:
        self.require_person()
        return access.add_key(self.log, self.actor, name, limit and [*map(self.cohort, limit)])
