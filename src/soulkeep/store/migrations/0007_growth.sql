CREATE TABLE repeats (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX repeats_by_soul ON repeats (soul);

CREATE TABLE lessons (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX lessons_by_soul ON lessons (soul, seq);
