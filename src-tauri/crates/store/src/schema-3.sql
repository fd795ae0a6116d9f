-- Format version 3 adds what the meter and recall derive, and lets a compaction be undone.

-- For each recent reply with a report: what came since the one before, and what that was counted as.
CREATE TABLE steps (
    transcript INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    data       BLOB,             -- null where the two cannot be compared
    model      INTEGER NOT NULL, -- a hash of its name
    PRIMARY KEY (transcript, seq)
) STRICT, WITHOUT ROWID;

-- Filled only while embeddings are on.
CREATE TABLE vectors (
    transcript INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    data       BLOB NOT NULL,
    model      INTEGER NOT NULL,
    PRIMARY KEY (transcript, seq)
) STRICT, WITHOUT ROWID;

DROP INDEX checkpoints;
CREATE INDEX checkpoints ON nodes (transcript, seq) WHERE kind IN (6, 7, 11) AND on_branch;
