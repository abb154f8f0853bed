-- Times are microseconds since 1970.

-- Has one row.
CREATE TABLE tapsel_store (
  id TEXT NOT NULL,
  version BIGINT NOT NULL,
  revision BIGINT NOT NULL
);

CREATE TABLE tapsel_tests (
  id BIGINT PRIMARY KEY,
  label TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE tapsel_runs (
  id BIGINT PRIMARY KEY,
  commit_id TEXT NOT NULL,
  invocation TEXT NOT NULL,
  configuration TEXT NOT NULL,
  edits TEXT NOT NULL,
  branch TEXT NOT NULL,
  base TEXT NOT NULL,
  -- Of its first result.
  time BIGINT NOT NULL,
  -- The last that may have added to it.
  revision BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX tapsel_runs_by_name ON tapsel_runs (invocation, commit_id);
CREATE INDEX tapsel_runs_by_commit ON tapsel_runs (commit_id);
CREATE UNIQUE INDEX tapsel_runs_by_time ON tapsel_runs (time, id);

CREATE TABLE tapsel_results (
  run BIGINT NOT NULL,
  test BIGINT NOT NULL,
  time BIGINT NOT NULL,
  attempt BIGINT NOT NULL,
  -- Bazel's number for it, or 9 for skipped.
  status BIGINT NOT NULL,
  cached BIGINT NOT NULL,
  seconds DOUBLE PRECISION,
  distance BIGINT,
  reached_by BIGINT,
  revision BIGINT NOT NULL,
  PRIMARY KEY (run, test, time, attempt, status, cached)
) WITHOUT ROWID;

-- What was computed from the results up to a revision, and can be computed again.
CREATE TABLE tapsel_blobs (
  name TEXT PRIMARY KEY,
  revision BIGINT NOT NULL,
  bytes BYTEA NOT NULL
);

-- The main line, from the first baseline to the last cut. After a rewrite a commit can stand in it twice.
CREATE TABLE tapsel_changelists (
  position BIGINT PRIMARY KEY,
  commit_id TEXT NOT NULL
) WITHOUT ROWID;

-- Baselines and cuts. Each holds the whole ledger as it was then, so a row never changes.
CREATE TABLE tapsel_milestones (
  id BIGINT PRIMARY KEY,
  commit_id TEXT NOT NULL,
  position BIGINT NOT NULL,
  is_baseline BIGINT NOT NULL,
  -- Gzipped JSON.
  document BYTEA NOT NULL
);

-- Each run of a shard.
CREATE TABLE tapsel_shifts (
  milestone BIGINT NOT NULL,
  shard TEXT NOT NULL,
  start BIGINT NOT NULL,
  -- Gzipped JSON.
  document BYTEA NOT NULL,
  PRIMARY KEY (milestone, shard, start)
);

-- The milestone that each cutting job got, by the name that the job gave itself.
CREATE TABLE tapsel_job_keys (
  job_key TEXT PRIMARY KEY,
  milestone BIGINT NOT NULL
);
