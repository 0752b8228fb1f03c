-- Each time that the server fitted a served course's model anew. All from `finished` on is NULL
-- while the fit goes on, and stays so if it was cut off.
CREATE TABLE refits (
    id INTEGER PRIMARY KEY,
    published INTEGER NOT NULL REFERENCES runs (id),  -- the course as its file gave it
    answers INTEGER NOT NULL,  -- that the log had then
    started TEXT NOT NULL,
    finished TEXT,
    students INTEGER,  -- who were held out, to compare the two models on
    loss_before REAL,  -- the mean log loss of their answers, under the model in use
    loss_after REAL,  -- and under the new one
    p_value REAL,  -- of the paired test
    assessed_change REAL,  -- of the mean log loss, over the answers in assessments alone
    adopted INTEGER REFERENCES runs (id)  -- the run with the new model; NULL if it was refused
);
