CREATE TABLE memories (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    number BIGINT NOT NULL,
    tier TEXT NOT NULL,
    superseded_by TEXT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL,
    UNIQUE (soul, number)
);
CREATE INDEX memories_by_tier ON memories (soul, superseded_by, tier);

CREATE TABLE memory_index (
    soul TEXT NOT NULL,
    number BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    audience TEXT NOT NULL,
    speaker TEXT,
    superseded INTEGER NOT NULL,
    traits BYTEA NOT NULL,
    terms BYTEA NOT NULL,
    vector BYTEA,
    PRIMARY KEY (soul, number),
    FOREIGN KEY (soul, number) REFERENCES memories (soul, number) ON DELETE CASCADE
);
CREATE INDEX memory_index_by_revision ON memory_index (soul, revision);
CREATE INDEX memory_index_by_audience ON memory_index (soul, audience, number);
CREATE INDEX memory_index_unembedded ON memory_index (soul, number) WHERE vector IS NULL;

CREATE TABLE memory_passages (
    soul TEXT NOT NULL,
    number BIGINT NOT NULL,
    vectors BYTEA NOT NULL,
    PRIMARY KEY (soul, number),
    FOREIGN KEY (soul, number) REFERENCES memories (soul, number) ON DELETE CASCADE
);

CREATE TABLE memory_uses (
    id TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);

CREATE TABLE memory_counters (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);

CREATE TABLE embedder_choices (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
