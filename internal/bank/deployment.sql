-- Phase 5. These are added to a bank when it is first deployed.

-- Each size at which the deployment was finished, and the one that it is growing to.
CREATE TABLE IF NOT EXISTS deployments (
  seeds    INTEGER NOT NULL,
  tasks    INTEGER NOT NULL,
  finished INTEGER NOT NULL,
  PRIMARY KEY (seeds, tasks)
);

-- One run of a task from its reset, under an arm.
CREATE TABLE IF NOT EXISTS trials (
  arm     TEXT NOT NULL,
  version TEXT NOT NULL,              -- The arm's. Those of earlier selectors are kept.
  agent   TEXT NOT NULL,
  task    TEXT NOT NULL,
  seed    INTEGER NOT NULL,
  error   TEXT NOT NULL,
  result  TEXT,                       -- JSON: the judgement, the costs and what the arm noted.
  PRIMARY KEY (arm, version, agent, task, seed)
) WITHOUT ROWID
