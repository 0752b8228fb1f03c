-- What a classroom keeps beside the answers.

-- One version of a course. A live run names its digest in `details`.
CREATE TABLE courses (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    course TEXT NOT NULL  -- JSON: the title, and each topic's area and questions
);

-- The teacher's secret, which has no end, and the browsers that are signed in with it.
CREATE TABLE teacher_keys (
    digest TEXT PRIMARY KEY,  -- SHA-256
    expires REAL  -- seconds since 1970
) WITHOUT ROWID;

CREATE TABLE enrolments (
    student INTEGER PRIMARY KEY REFERENCES students (id) ON DELETE CASCADE,
    link TEXT UNIQUE,  -- SHA-256 of the code in the student's link
    due TEXT CHECK (due IN ('initial', 'progress'))  -- the assessment to take next
);

-- Everything put to a student. At most one row a student is open.
CREATE TABLE questions (
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- from 1, through all of the student's assessments and walks
    assessment INTEGER NOT NULL,
    walk INTEGER,  -- NULL in the assessment itself
    run INTEGER NOT NULL REFERENCES runs (id),  -- whose version of the course it comes from
    item INTEGER NOT NULL REFERENCES items (id),
    extra INTEGER NOT NULL,
    reached INTEGER NOT NULL,  -- the answers so far or, in a walk, the score
    goal INTEGER NOT NULL,  -- the most answers there can be, or the score that masters
    seed INTEGER,  -- of the instance; NULL where a caller shows a question of its own
    fingerprint INTEGER,  -- of the instance, so as not to repeat it
    first_try TEXT,  -- the likely slip that the student is now asked to check
    given TEXT,
    verdict TEXT CHECK (verdict IN ('right', 'wrong', 'dont-know', 'check-again', 'left')),
    PRIMARY KEY (student, number)
) WITHOUT ROWID;

-- Where a finished assessment and the walks since have led. A replay gives the same.
CREATE TABLE standings (
    assessment INTEGER PRIMARY KEY REFERENCES assessments (id) ON DELETE CASCADE,
    state TEXT NOT NULL,  -- all three are hexadecimal, like assessments.state
    ready TEXT NOT NULL,
    choices TEXT NOT NULL  -- what is ready, without what was failed a short while ago
);
