-- A student is an id, so a class may have two of one name. SQLite cannot drop a constraint, so the
-- table is made again, with its ids and its counter.
CREATE TEMP TABLE old_students AS SELECT * FROM students;
CREATE TEMP TABLE old_counter AS SELECT * FROM sqlite_sequence WHERE name = 'students';
DROP TABLE students;

CREATE TABLE students (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort TEXT NOT NULL,
    name TEXT NOT NULL,
    outside_id TEXT,  -- what a file, an API caller or an LMS calls the student
    UNIQUE (outside_id, cohort)
);
CREATE INDEX students_by_name ON students (cohort, name);

-- Format 1 kept an imported student's id as the name.
INSERT INTO students
SELECT id, cohort, name, iif(id IN (
    SELECT student FROM assessments JOIN runs ON runs.id = run WHERE source = 'imported'
), name, NULL)
FROM old_students;
DELETE FROM sqlite_sequence WHERE name = 'students';
INSERT INTO sqlite_sequence SELECT * FROM old_counter;
DROP TABLE old_students;
DROP TABLE old_counter;
