-- A cache of how fast the class learns, as JSON, with the amount of work that it was fitted to.
ALTER TABLE cohorts ADD COLUMN pace TEXT;
