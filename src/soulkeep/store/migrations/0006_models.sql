CREATE TABLE model_settings (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
