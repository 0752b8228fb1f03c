-- `teacher` is NULL for the administrator, whose secret is the first that the log had.
ALTER TABLE teacher_keys ADD COLUMN kind TEXT NOT NULL DEFAULT 'secret'
    CHECK (kind IN ('secret', 'session', 'invitation'));
UPDATE teacher_keys SET kind = 'session' WHERE expires IS NOT NULL;

-- A key can do no more than its `teacher`, and ends with them.
CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,  -- SHA-256
    name TEXT NOT NULL,
    teacher INTEGER REFERENCES teachers (id) ON DELETE CASCADE,
    is_limited INTEGER NOT NULL,  -- to its `key_cohorts`, even once they are all gone
    created TEXT NOT NULL
);

CREATE TABLE key_cohorts (
    key INTEGER NOT NULL REFERENCES api_keys (id) ON DELETE CASCADE,
    cohort TEXT NOT NULL REFERENCES cohorts (name) ON DELETE CASCADE ON UPDATE CASCADE,
    PRIMARY KEY (key, cohort)
) WITHOUT ROWID;

CREATE INDEX memberships_by_cohort ON memberships (cohort);
CREATE VIEW members AS
SELECT id AS student, cohort FROM students UNION ALL SELECT student, cohort FROM memberships;

-- What a form hands to the page that it leads to. Only that page's address has the key.
CREATE TABLE carried (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,  -- SHA-256 of the path and the key
    content BLOB NOT NULL  -- JSON, as a Fernet token
);

-- Erasures after which the file has yet to be rewritten, and its write-ahead file emptied.
CREATE TABLE unfinished_erasures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    is_rewritten INTEGER NOT NULL DEFAULT 0
);

-- Format 1 served one course.
INSERT INTO cohorts (name, course)
SELECT DISTINCT cohort, (SELECT min(id) FROM courses) FROM students JOIN enrolments ON student = id;
