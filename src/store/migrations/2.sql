-- The last sync of each workspace on each host platform.
CREATE TABLE tapsel_facts (
  workspace TEXT NOT NULL,
  host TEXT NOT NULL,
  -- A hash of the document.
  id TEXT NOT NULL,
  -- Gzipped JSON.
  document BYTEA NOT NULL,
  PRIMARY KEY (workspace, host)
);

-- What git and the graph said of the test before it ran, in hundredths of the logarithm of its odds.
ALTER TABLE tapsel_results ADD COLUMN relevance BIGINT;

-- Each changelist that a bisection has shown to break a test.
CREATE TABLE tapsel_culprits (
  label TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  PRIMARY KEY (label, commit_id)
);
