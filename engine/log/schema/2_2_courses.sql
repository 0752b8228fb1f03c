-- Format 1's `courses` held the versions of the one course that a log served.
ALTER TABLE courses RENAME TO old_courses;

CREATE TABLE courses (
    id INTEGER PRIMARY KEY,
    key TEXT UNIQUE,  -- the course file's `id`; NULL until a version states one
    latest_run INTEGER REFERENCES runs (id)  -- the version served last, which has today's names
);

-- A live run names its version's digest in `details`.
CREATE TABLE course_versions (
    id INTEGER PRIMARY KEY,
    course INTEGER NOT NULL REFERENCES courses (id),
    digest TEXT NOT NULL UNIQUE,
    content TEXT NOT NULL  -- JSON: the title, and each topic's area, former names and questions
);

ALTER TABLE runs ADD COLUMN course INTEGER REFERENCES courses (id);

INSERT INTO courses (id, latest_run)
SELECT 1, id FROM runs WHERE source = 'live' ORDER BY id DESC LIMIT 1;
INSERT INTO course_versions SELECT id, 1, digest, course FROM old_courses;
UPDATE runs SET course = 1 WHERE source = 'live';
DROP TABLE old_courses;

-- Logged rows keep the name that they were written under. Where a run's name for a topic is not
-- today's, this leads from the one to the other.
CREATE TABLE renames (
    run INTEGER NOT NULL REFERENCES runs (id),
    former INTEGER NOT NULL REFERENCES items (id),
    item INTEGER NOT NULL REFERENCES items (id),
    PRIMARY KEY (run, former)
) WITHOUT ROWID;

-- Each run's items, with the names that they have today.
CREATE VIEW run_items AS
SELECT runs.id AS run, position, model_items.item, items.name
FROM runs
JOIN model_items ON model_items.model = runs.model
LEFT JOIN renames ON renames.run = runs.id AND former = model_items.item
JOIN items ON items.id = ifnull(renames.item, model_items.item);

CREATE TABLE teachers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    outside_id TEXT UNIQUE
);

-- NULL for the first secret, and for the browsers that are signed in with it.
ALTER TABLE teacher_keys ADD COLUMN teacher INTEGER REFERENCES teachers (id) ON DELETE CASCADE;

-- A class needs a row only where there is more to say than its name.
CREATE TABLE cohorts (
    name TEXT PRIMARY KEY,
    course INTEGER REFERENCES courses (id),
    outside_id TEXT UNIQUE
) WITHOUT ROWID;

CREATE TABLE teaching (
    teacher INTEGER NOT NULL REFERENCES teachers (id) ON DELETE CASCADE,
    cohort TEXT NOT NULL REFERENCES cohorts (name) ON DELETE CASCADE ON UPDATE CASCADE,
    PRIMARY KEY (teacher, cohort)
) WITHOUT ROWID;

-- A student's classes beside `students.cohort`.
CREATE TABLE memberships (
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    cohort TEXT NOT NULL REFERENCES cohorts (name) ON DELETE CASCADE ON UPDATE CASCADE,
    PRIMARY KEY (student, cohort)
) WITHOUT ROWID;
