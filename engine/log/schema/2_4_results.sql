-- How many items `state` is expected to have on the wrong side. NULL for results of format 1.
ALTER TABLE assessments ADD COLUMN expected_errors REAL;

-- As the teacher states it. An assessment keeps the one that it used in its `settings`.
ALTER TABLE cohorts ADD COLUMN grade TEXT;
