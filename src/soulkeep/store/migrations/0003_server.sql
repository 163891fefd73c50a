CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    operator TEXT NOT NULL,
    expires BIGINT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);

CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX requests_by_age ON requests (at);

CREATE TABLE locks (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
