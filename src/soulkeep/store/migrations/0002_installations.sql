CREATE TABLE installations (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    host TEXT NOT NULL,
    root TEXT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL,
    UNIQUE (root, host)
);
CREATE INDEX installations_by_soul ON installations (soul);
