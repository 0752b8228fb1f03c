CREATE TABLE question_names (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

-- `instance` is the seed that filled the question's template. `score` is the share of full marks,
-- and NULL where `correct` says it all. `answered` is ISO text in UTC.
ALTER TABLE answers ADD COLUMN question INTEGER REFERENCES question_names (id);
ALTER TABLE answers ADD COLUMN instance INTEGER;
ALTER TABLE answers ADD COLUMN score REAL;
ALTER TABLE steps ADD COLUMN question INTEGER REFERENCES question_names (id);
ALTER TABLE steps ADD COLUMN instance INTEGER;
ALTER TABLE steps ADD COLUMN score REAL;

-- The source's label for the sitting.
ALTER TABLE assessments ADD COLUMN occasion TEXT;

-- Single answers outside any assessment or walk.
CREATE TABLE practice (
    id INTEGER PRIMARY KEY,
    student INTEGER NOT NULL REFERENCES students (id) ON DELETE CASCADE,
    run INTEGER NOT NULL REFERENCES runs (id),
    item INTEGER NOT NULL REFERENCES items (id),
    question INTEGER REFERENCES question_names (id),
    instance INTEGER,
    correct INTEGER NOT NULL,
    dont_know INTEGER NOT NULL,
    score REAL,
    given TEXT,
    answered TEXT,
    outside_id TEXT,  -- the sender's key, so that sending twice counts once
    UNIQUE (student, outside_id)
);

-- Format 1 had a live answer's instance only in `questions`. The function `question_name` is
-- defined in migration.py.
CREATE TEMP TABLE asked AS
SELECT
    assessment,
    walk,
    row_number() OVER (PARTITION BY assessment, walk ORDER BY number) AS place,
    question_name(run, name, seed) AS name,
    seed
FROM questions JOIN items ON id = item
WHERE verdict IN ('right', 'wrong', 'dont-know');
INSERT INTO question_names (name) SELECT DISTINCT name FROM asked WHERE name IS NOT NULL;

DROP TRIGGER answers_are_final;
DROP TRIGGER steps_are_final;

UPDATE answers SET question = question_names.id, instance = seed
FROM asked JOIN question_names USING (name)
WHERE asked.assessment = answers.assessment AND asked.walk IS NULL AND place = trial;

UPDATE steps SET question = question_names.id, instance = seed
FROM asked JOIN question_names USING (name)
WHERE asked.assessment = steps.assessment AND asked.walk = steps.walk AND place = step;

DROP TABLE asked;

CREATE TRIGGER answers_are_final BEFORE UPDATE ON answers
BEGIN SELECT RAISE(ABORT, 'A logged answer cannot be changed'); END;

CREATE TRIGGER steps_are_final BEFORE UPDATE ON steps
BEGIN SELECT RAISE(ABORT, 'A logged answer cannot be changed'); END;

CREATE TRIGGER practice_is_final BEFORE UPDATE ON practice
BEGIN SELECT RAISE(ABORT, 'A logged answer cannot be changed'); END;

DROP VIEW responses;
CREATE VIEW responses AS
SELECT
    answers.assessment,
    students.name AS student,
    trial,
    items.name AS item,
    correct,
    extra,
    students.id AS student_id,
    question_names.name AS question,
    occasion,
    answered,
    ifnull(score, correct) AS score
FROM answers
JOIN assessments ON assessments.id = answers.assessment
JOIN students ON students.id = assessments.student
LEFT JOIN renames ON renames.run = assessments.run AND former = answers.item
JOIN items ON items.id = ifnull(renames.item, answers.item)
LEFT JOIN question_names ON question_names.id = answers.question;

DROP VIEW states;
CREATE VIEW states AS
SELECT
    assessments.id AS assessment,
    students.name AS student,
    run_items.name AS item,
    instr('123456789abcdef', substr(assessments.state, -1 - position / 4, 1))
        >> position % 4 & 1 AS mastered,
    instr('123456789abcdef', substr(truths.state, -1 - position / 4, 1))
        >> position % 4 & 1 AS truly_mastered,
    instr('123456789abcdef', substr(assessments.state, -1 - position / 4, 1))
        >> position % 4 & 1 AND EXISTS (
            SELECT 1 FROM answers
            WHERE answers.assessment = assessments.id AND answers.item = run_items.item
                AND correct AND NOT extra
        ) AS shown  -- the rest of what is mastered is presumed
FROM assessments
JOIN students ON students.id = assessments.student
JOIN run_items ON run_items.run = assessments.run
LEFT JOIN truths ON truths.assessment = assessments.id
WHERE assessments.state IS NOT NULL;
