-- A record is one JSON body. The other columns repeat parts of it, for lookup.
-- Times are microseconds since the epoch, and flags are 0 or 1.

CREATE TABLE events (
    seq BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    soul TEXT,
    role TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    correlation TEXT,
    body TEXT NOT NULL,
    hash TEXT NOT NULL,
    signature TEXT,
    endorsement TEXT
);
CREATE INDEX events_by_soul ON events (soul, seq);
CREATE INDEX events_by_action ON events (action, soul, seq);
CREATE INDEX events_by_correlation ON events (correlation, seq) WHERE correlation IS NOT NULL;

CREATE TABLE texts (
    soul TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (soul, sha256)
);

CREATE TABLE souls (
    id TEXT PRIMARY KEY,
    folded_name TEXT NOT NULL,
    operator TEXT,
    paused_until BIGINT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX souls_by_name ON souls (folded_name);
CREATE INDEX souls_by_pause ON souls (paused_until) WHERE paused_until IS NOT NULL;

CREATE TABLE versions (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    number BIGINT NOT NULL,
    core INTEGER NOT NULL,
    counted INTEGER NOT NULL,
    due_at BIGINT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL,
    UNIQUE (soul, number)
);
CREATE INDEX versions_by_core ON versions (soul, core, number);
CREATE INDEX versions_by_counted ON versions (soul, counted, number);
CREATE INDEX versions_by_due ON versions (soul, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    status TEXT NOT NULL,
    source TEXT NOT NULL,
    session TEXT,
    budgeted INTEGER NOT NULL,
    lacks_only_evidence INTEGER NOT NULL,
    due_at BIGINT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX proposals_by_soul ON proposals (soul, seq);
CREATE INDEX proposals_by_status ON proposals (soul, status, seq);
CREATE INDEX proposals_by_day ON proposals (soul, budgeted, at);
CREATE INDEX proposals_by_session ON proposals (soul, budgeted, session);
CREATE INDEX proposals_by_lack ON proposals (soul, lacks_only_evidence, seq);
CREATE INDEX proposals_by_due ON proposals (soul, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE outcomes (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    trusted INTEGER NOT NULL,
    budgeted INTEGER NOT NULL,
    signal TEXT NOT NULL,
    tag TEXT NOT NULL,
    memory TEXT,
    session TEXT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX outcomes_by_trust ON outcomes (soul, trusted, seq);
CREATE INDEX outcomes_by_signal ON outcomes (soul, trusted, signal, seq);
CREATE INDEX outcomes_by_tag ON outcomes (soul, trusted, tag, seq);
CREATE INDEX outcomes_by_day ON outcomes (soul, budgeted, at);
CREATE INDEX outcomes_by_session ON outcomes (soul, budgeted, session);
CREATE INDEX outcomes_by_memory ON outcomes (memory) WHERE memory IS NOT NULL;

CREATE TABLE operators (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX tokens_by_soul ON tokens (soul);

CREATE TABLE memberships (
    id TEXT PRIMARY KEY,
    operator TEXT NOT NULL,
    fleet TEXT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX memberships_by_fleet ON memberships (operator, fleet);

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    root TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX workspaces_by_soul ON workspaces (soul);

CREATE TABLE publications (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX publications_by_version ON publications (soul, version);
