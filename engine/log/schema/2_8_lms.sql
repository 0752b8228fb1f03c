-- Learning management systems (LTI 1.3). Times are seconds since 1970. The private key is not here.

-- One registration.
CREATE TABLE lms_platforms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    login_url TEXT NOT NULL,
    token_url TEXT NOT NULL,
    keys_url TEXT NOT NULL,
    audience TEXT NOT NULL,  -- of requests for a token
    sites TEXT NOT NULL,  -- origins, apart by spaces: all that may be called, or frame a page
    realm TEXT NOT NULL,  -- the same for all registrations of one LMS, whose users they share
    paused_until REAL NOT NULL DEFAULT 0,
    UNIQUE (issuer, client_id)
);

CREATE TABLE lms_deployments (
    platform INTEGER NOT NULL REFERENCES lms_platforms (id) ON DELETE CASCADE,
    deployment TEXT NOT NULL,
    is_accepted INTEGER NOT NULL,  -- else a launch from it was refused
    PRIMARY KEY (platform, deployment)
) WITHOUT ROWID;

-- Those of the launches that were let in.
CREATE TABLE lms_nonces (nonce TEXT PRIMARY KEY, expires REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX lms_nonces_by_time ON lms_nonces (expires);

-- Secret addresses that lead to one step: registering, choosing an activity, or signing in.
CREATE TABLE lms_tickets (
    digest TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    platform INTEGER REFERENCES lms_platforms (id) ON DELETE CASCADE,
    content TEXT NOT NULL,  -- JSON
    expires REAL NOT NULL
) WITHOUT ROWID;

-- The platform that began a teacher's session, and may frame it.
ALTER TABLE teacher_keys ADD COLUMN platform INTEGER REFERENCES lms_platforms (id) ON DELETE CASCADE;

CREATE TABLE lms_classes (
    cohort TEXT PRIMARY KEY REFERENCES cohorts (name) ON DELETE CASCADE ON UPDATE CASCADE,
    context TEXT NOT NULL,  -- stands for the realm, the deployment and the LMS's course
    platform INTEGER REFERENCES lms_platforms (id) ON DELETE SET NULL,
    roster_url TEXT,
    roster_asked REAL,
    roster_problem TEXT
) WITHOUT ROWID;
CREATE INDEX lms_classes_by_context ON lms_classes (context);

CREATE TABLE lms_teachers (
    cohort TEXT NOT NULL REFERENCES lms_classes (cohort) ON DELETE CASCADE ON UPDATE CASCADE,
    teacher INTEGER NOT NULL REFERENCES teachers (id) ON DELETE CASCADE,
    confirmed REAL,  -- when the LMS last said so; NULL once the class was taken away
    is_listed INTEGER NOT NULL DEFAULT 0,  -- as a teacher, in the last roster
    PRIMARY KEY (cohort, teacher)
) WITHOUT ROWID;

CREATE TABLE lms_students (
    student INTEGER PRIMARY KEY REFERENCES students (id) ON DELETE CASCADE,
    realm TEXT NOT NULL,
    sub TEXT NOT NULL,
    course INTEGER NOT NULL REFERENCES courses (id),
    name TEXT NOT NULL,  -- as the LMS last gave it; a teacher may have mended the student's own
    UNIQUE (realm, sub, course)
);

-- Students of a class whom the last roster lacked.
CREATE TABLE lms_leavers (
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    cohort TEXT NOT NULL REFERENCES lms_classes (cohort) ON DELETE CASCADE ON UPDATE CASCADE,
    PRIMARY KEY (student, cohort)
) WITHOUT ROWID;

-- A link in the LMS's course.
CREATE TABLE lms_activities (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort TEXT NOT NULL REFERENCES lms_classes (cohort) ON DELETE CASCADE ON UPDATE CASCADE,
    link TEXT NOT NULL,
    platform INTEGER REFERENCES lms_platforms (id) ON DELETE SET NULL,
    title TEXT NOT NULL,
    kind TEXT NOT NULL,
    area TEXT,
    line_item TEXT,  -- the address of its column in the gradebook
    UNIQUE (cohort, link)
);

CREATE TABLE lms_sessions (
    digest TEXT PRIMARY KEY,  -- SHA-256 of the code in the student's address
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    platform INTEGER NOT NULL REFERENCES lms_platforms (id) ON DELETE CASCADE,
    activity INTEGER NOT NULL REFERENCES lms_activities (id) ON DELETE CASCADE,
    expires REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX lms_sessions_by_student ON lms_sessions (student);

-- The queue. A row says that a grade is owed, not which: that is worked out when it is sent.
CREATE TABLE lms_grades (
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    activity INTEGER NOT NULL REFERENCES lms_activities (id) ON DELETE CASCADE,
    since INTEGER NOT NULL,  -- the last assessment that was finished before the link was opened
    changes INTEGER NOT NULL DEFAULT 0,  -- counts the work that may have moved the grade
    due REAL,  -- when to send it; NULL while nothing is owed
    held_until REAL NOT NULL DEFAULT 0,  -- by the process that is sending it
    stamp REAL NOT NULL DEFAULT 0,  -- the timestamp of the last try
    failures INTEGER NOT NULL DEFAULT 0,  -- in a row
    problem TEXT,
    score TEXT,  -- such as '12/40': what the LMS has; NULL if that is not certain
    delivered REAL,  -- when the LMS last took one
    PRIMARY KEY (student, activity)
) WITHOUT ROWID;
CREATE INDEX lms_grades_by_activity ON lms_grades (activity);
CREATE INDEX lms_grades_owed ON lms_grades (due) WHERE due IS NOT NULL;

-- Inserting into this view says that a student's grades may have moved.
CREATE VIEW lms_work AS SELECT NULL AS student WHERE 0;
CREATE TRIGGER work_owes_grades INSTEAD OF INSERT ON lms_work
BEGIN
    UPDATE lms_grades SET changes = changes + 1, due = ifnull(due, 0)
    WHERE student = new.student
        AND (SELECT line_item FROM lms_activities WHERE id = activity) IS NOT NULL;
END;

CREATE TRIGGER assessments_are_work AFTER INSERT ON standings
BEGIN INSERT INTO lms_work SELECT student FROM assessments WHERE id = new.assessment; END;

CREATE TRIGGER walks_are_work AFTER UPDATE OF outcome ON walks
BEGIN INSERT INTO lms_work SELECT student FROM assessments WHERE id = new.assessment; END;

CREATE TRIGGER practice_is_work AFTER INSERT ON practice
BEGIN INSERT INTO lms_work VALUES (new.student); END;

-- Leaving one of several classes always sets `cohort` last.
CREATE TRIGGER leaving_ends_activities AFTER UPDATE OF cohort ON students
BEGIN
    DELETE FROM lms_grades WHERE student = new.id AND activity NOT IN (
        SELECT id FROM members JOIN lms_activities USING (cohort) WHERE student = new.id
    );
END;
