CREATE TABLE charges (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    at BIGINT NOT NULL,
    session TEXT,
    layer TEXT NOT NULL,
    name TEXT NOT NULL,
    amount BIGINT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX charges_by_time ON charges (soul, at);
CREATE INDEX charges_by_session ON charges (soul, session, at);

CREATE TABLE episodes (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    seq BIGINT NOT NULL,
    at BIGINT NOT NULL,
    budgeted INTEGER NOT NULL,
    value TEXT,
    session TEXT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX episodes_by_soul ON episodes (soul, seq);
CREATE INDEX episodes_by_value ON episodes (soul, budgeted, value, seq);
CREATE INDEX episodes_by_day ON episodes (soul, budgeted, at);
CREATE INDEX episodes_by_session ON episodes (soul, budgeted, session);
