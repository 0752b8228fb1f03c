CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    model TEXT NOT NULL  -- JSON: the structure, the prior and the rates
);

CREATE TABLE model_items (
    model INTEGER NOT NULL REFERENCES models (id),
    position INTEGER NOT NULL,
    item INTEGER NOT NULL REFERENCES items (id),
    PRIMARY KEY (model, position)
) WITHOUT ROWID;

-- A run is one simulation, one imported file, or one version of a course that is being served.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL CHECK (source IN ('simulated', 'imported', 'live')),
    title TEXT NOT NULL,
    model INTEGER NOT NULL REFERENCES models (id),
    settings TEXT NOT NULL,  -- JSON
    walk_rule TEXT NOT NULL,  -- JSON
    details TEXT NOT NULL,  -- JSON
    digest TEXT NOT NULL UNIQUE,
    created TEXT NOT NULL
);

-- AUTOINCREMENT, so that the id of what was erased is never given out again.
CREATE TABLE students (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (cohort, name)
);

CREATE TABLE assessments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs (id),
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('initial', 'progress')),
    seed INTEGER NOT NULL,
    settings TEXT,  -- JSON: those that differ from the run's
    start TEXT,  -- JSON: the probabilities that a progress assessment started from, by position
    extra_mastery REAL,  -- the predictions for the extra problem before any answer
    extra_success REAL,
    started TEXT,
    stopped TEXT,  -- the reason; NULL while it goes on
    state TEXT  -- hexadecimal; bit n is the item at position n of the model
);
CREATE INDEX assessments_by_student ON assessments (student);
CREATE INDEX assessments_by_run ON assessments (run, kind);

CREATE TABLE answers (
    assessment INTEGER NOT NULL REFERENCES assessments (id) ON DELETE CASCADE,
    trial INTEGER NOT NULL,  -- from 1, with the extra problem
    item INTEGER NOT NULL REFERENCES items (id),
    correct INTEGER NOT NULL,
    dont_know INTEGER NOT NULL,
    extra INTEGER NOT NULL,
    extra_mastery REAL,  -- the predictions for the extra problem after this answer
    extra_success REAL,
    given TEXT,  -- what a live student typed
    answered TEXT,
    PRIMARY KEY (assessment, trial)
) WITHOUT ROWID;

-- Learning belongs to the assessment that it follows.
CREATE TABLE walks (
    assessment INTEGER NOT NULL REFERENCES assessments (id) ON DELETE CASCADE,
    walk INTEGER NOT NULL,  -- from 1
    item INTEGER NOT NULL REFERENCES items (id),
    outcome TEXT CHECK (outcome IN ('mastered', 'failed')),  -- NULL while unfinished
    PRIMARY KEY (assessment, walk)
) WITHOUT ROWID;

CREATE TABLE steps (
    assessment INTEGER NOT NULL REFERENCES assessments (id) ON DELETE CASCADE,
    walk INTEGER NOT NULL,
    step INTEGER NOT NULL,  -- from 1
    correct INTEGER NOT NULL,
    dont_know INTEGER NOT NULL,
    given TEXT,
    answered TEXT,
    PRIMARY KEY (assessment, walk, step)
) WITHOUT ROWID;

CREATE TABLE truths (
    assessment INTEGER PRIMARY KEY REFERENCES assessments (id) ON DELETE CASCADE,
    state TEXT NOT NULL,  -- the simulated student's true state at that time
    misclassified TEXT NOT NULL  -- JSON: after 0, 1, 2, ... ordinary questions
);

CREATE TRIGGER answers_are_final BEFORE UPDATE ON answers
BEGIN SELECT RAISE(ABORT, 'A logged answer cannot be changed'); END;

CREATE TRIGGER steps_are_final BEFORE UPDATE ON steps
BEGIN SELECT RAISE(ABORT, 'A logged answer cannot be changed'); END;

CREATE VIEW responses AS
SELECT answers.assessment, students.name AS student, trial, items.name AS item, correct, extra
FROM answers
JOIN assessments ON assessments.id = answers.assessment
JOIN students ON students.id = assessments.student
JOIN items ON items.id = answers.item;

CREATE VIEW states AS
SELECT
    assessments.id AS assessment,
    students.name AS student,
    items.name AS item,
    instr('123456789abcdef', substr(assessments.state, -1 - position / 4, 1))
        >> position % 4 & 1 AS mastered,
    instr('123456789abcdef', substr(truths.state, -1 - position / 4, 1))
        >> position % 4 & 1 AS truly_mastered
FROM assessments
JOIN students ON students.id = assessments.student
JOIN runs ON runs.id = assessments.run
JOIN model_items ON model_items.model = runs.model
JOIN items ON items.id = model_items.item
LEFT JOIN truths ON truths.assessment = assessments.id
WHERE assessments.state IS NOT NULL;
