-- Format version 4 adds what replies were billed, which is derived.

-- Sums for each quarter of an hour, so that they add up to days in any time zone.
CREATE TABLE spending (
    quarter     INTEGER NOT NULL,
    chat        INTEGER NOT NULL, -- a hash of the transcript's key, by which copies are found
    transcript  INTEGER NOT NULL,
    provider    TEXT NOT NULL,
    model       TEXT NOT NULL,
    has_cost    INTEGER NOT NULL, -- these replies were stored with their cost
    replies     INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cost        REAL NOT NULL,
    PRIMARY KEY (quarter, chat, transcript, provider, model, has_cost)
) STRICT, WITHOUT ROWID;
CREATE INDEX spending_by_transcript ON spending (transcript);
