-- The state that learning goes on from: a live assessment's result with its extra problem taken
-- in. Format 1 also moved it with each walk, so its rows say how many walks they include.
ALTER TABLE standings RENAME TO old_standings;
CREATE TABLE standings (
    assessment INTEGER PRIMARY KEY REFERENCES assessments (id) ON DELETE CASCADE,
    state TEXT NOT NULL,  -- hexadecimal, like assessments.state
    walks INTEGER NOT NULL DEFAULT 0,  -- the number of the last that it includes
    finished TEXT  -- when the assessment ended
);
INSERT INTO standings (assessment, state, walks)
SELECT assessment, state, (
    SELECT ifnull(max(walk), 0) FROM walks
    WHERE assessment = old_standings.assessment AND outcome IS NOT NULL
)
FROM old_standings;
DROP TABLE old_standings;

-- It stands in for `answered` where the sender gave no time, or a later one.
ALTER TABLE practice ADD COLUMN received TEXT;
CREATE INDEX practice_by_time ON practice (student, answered);

-- A cache of where all of a student's answers lead. A row may be deleted at any time, and is
-- rebuilt when it is missing, or was made for another run or grade.
CREATE TABLE traces (
    student INTEGER PRIMARY KEY REFERENCES students (id) ON DELETE CASCADE,
    run INTEGER NOT NULL REFERENCES runs (id),
    grade TEXT,  -- the class's
    state TEXT,  -- all three are hexadecimal, and NULL while no answer bears on the course
    ready TEXT,
    choices TEXT,  -- what is ready, without what was failed a short while ago
    notes TEXT NOT NULL,  -- JSON: what is held beside the trace
    trace BLOB NOT NULL  -- from Trace.to_bytes; last, so that the rest is read without it
);
CREATE INDEX traces_by_run ON traces (run);

-- The steps of an unfinished walk, which the stored trace takes together when the walk ends.
CREATE TABLE waiting_steps (
    student INTEGER NOT NULL REFERENCES traces (student) ON DELETE CASCADE,
    place INTEGER NOT NULL,  -- from 0
    step TEXT NOT NULL,  -- JSON
    PRIMARY KEY (student, place)
) WITHOUT ROWID;

CREATE TRIGGER imports_outdate_traces AFTER INSERT ON assessments
WHEN (SELECT source FROM runs WHERE id = new.run) = 'imported'
BEGIN DELETE FROM traces WHERE student = new.student; END;

CREATE TRIGGER deletions_outdate_traces AFTER DELETE ON assessments
BEGIN DELETE FROM traces WHERE student = old.student; END;
