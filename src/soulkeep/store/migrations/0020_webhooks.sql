CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    operator TEXT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);

CREATE TABLE webhook_cursors (
    id TEXT PRIMARY KEY REFERENCES webhooks (id) ON DELETE CASCADE,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
