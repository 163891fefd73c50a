CREATE TABLE psyches (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);

-- `holder` is the user that a row belongs to, or NULL for none.
CREATE TABLE bonds (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    holder TEXT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX bonds_by_holder ON bonds (soul, holder);

CREATE TABLE messages (
    id TEXT PRIMARY KEY,
    soul TEXT NOT NULL,
    holder TEXT,
    conversation TEXT NOT NULL,
    number BIGINT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX messages_in_order ON messages (soul, holder, conversation, number);

-- Claims and mentions are read out of a memory's text, and go when it does.
CREATE TABLE claims (
    id TEXT PRIMARY KEY,
    memory TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    soul TEXT NOT NULL,
    holder TEXT,
    slot TEXT NOT NULL,
    denied INTEGER NOT NULL,
    value_key TEXT NOT NULL,
    valid_to BIGINT,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX claims_by_memory ON claims (memory);
CREATE INDEX claims_by_slot ON claims (soul, holder, slot, denied, value_key) WHERE valid_to IS NULL;

CREATE TABLE mentions (
    id TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    soul TEXT NOT NULL,
    body TEXT NOT NULL,
    salt TEXT NOT NULL
);
CREATE INDEX mentions_by_soul ON mentions (soul);
