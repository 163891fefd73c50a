-- What PostgreSQL has beyond the portable tables. It runs after every migration, and may run twice.

CREATE EXTENSION IF NOT EXISTS vector;

-- memory_passages packs a memory's passages as signed bytes. Here each is a vector, so that pgvector
-- scores them where they lie. A half-precision float holds a byte exactly.
CREATE TABLE IF NOT EXISTS passage_vectors (
    soul TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    vector halfvec NOT NULL,
    FOREIGN KEY (soul, number) REFERENCES memory_passages (soul, number) ON DELETE CASCADE
);
CREATE INDEX IF NOT EXISTS passage_vectors_by_memory ON passage_vectors (soul, number);

CREATE OR REPLACE FUNCTION unpack_passages() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO passage_vectors (soul, number, vector)
    SELECT NEW.soul, NEW.number, ARRAY(
        SELECT (get_byte(NEW.vectors, position) # 128) - 128
        FROM generate_series(first, first + length(whole.vector) - 1) AS position
    )::halfvec
    FROM memory_index AS whole,
        generate_series(0, length(NEW.vectors) - 1, length(whole.vector)) AS first
    WHERE whole.soul = NEW.soul AND whole.number = NEW.number;
    RETURN NULL;
END
$$;
CREATE OR REPLACE TRIGGER unpack_passages AFTER INSERT ON memory_passages
    FOR EACH ROW EXECUTE FUNCTION unpack_passages();

-- The planner's statistics keep sample values, which would outlive erasure. So only the columns of
-- text that hold ids and our own words are sampled.
DO $$
DECLARE
    found record;
BEGIN
    FOR found IN
        SELECT table_name, column_name FROM information_schema.columns
        WHERE table_schema = current_schema()
            AND table_name = ANY (string_to_array(current_setting('soulkeep.tables'), ','))
            AND data_type IN ('text', 'bytea', 'USER-DEFINED')
            AND column_name NOT IN ('id', 'soul', 'operator', 'action', 'status', 'source', 'tier')
    LOOP
        EXECUTE format('ALTER TABLE %I ALTER %I SET STATISTICS 0', found.table_name, found.column_name);
    END LOOP;
END
$$;
