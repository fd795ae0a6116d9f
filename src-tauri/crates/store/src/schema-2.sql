-- Format version 2 adds the life of a session. All but the indexes is truth.

-- How a transcript stopped being its key's current one, where Creel did that.
CREATE TABLE endings (
    transcript   INTEGER PRIMARY KEY,
    ended_at     INTEGER NOT NULL,
    reason       TEXT NOT NULL,
    removed_with INTEGER, -- in a removed chat: the transcript that was current
    entry        BLOB     -- what a resume or a restore puts back
) STRICT;
CREATE INDEX endings_by_removal ON endings (removed_with) WHERE removed_with IS NOT NULL;

-- A removed transcript's blocks lie end to end in a file in `sessions/`.
CREATE TABLE archives (
    transcript INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    bytes      INTEGER NOT NULL
) STRICT;

CREATE TABLE archived_blocks (
    transcript INTEGER NOT NULL,
    first_seq  INTEGER NOT NULL,
    raw_bytes  INTEGER NOT NULL,
    start      INTEGER NOT NULL,
    length     INTEGER NOT NULL,
    PRIMARY KEY (transcript, first_seq)
) STRICT, WITHOUT ROWID;

-- What was deleted for good, so that no import brings it back.
CREATE TABLE destroyed (
    session_id TEXT PRIMARY KEY,
    opening    INTEGER NOT NULL, -- a hash of its first words, which a copy under another id shares
    at         INTEGER NOT NULL,
    scrubbed   INTEGER NOT NULL  -- its files and free pages are gone too
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    id   TEXT PRIMARY KEY,
    data TEXT NOT NULL
) STRICT;

CREATE TABLE job_runs (
    id     INTEGER PRIMARY KEY,
    job_id TEXT NOT NULL,
    status TEXT NOT NULL,
    run_at INTEGER NOT NULL,
    data   TEXT NOT NULL
) STRICT;
CREATE INDEX job_runs_by_job ON job_runs (job_id, id, status);
CREATE INDEX unfinished_job_runs ON job_runs (run_at) WHERE status IN ('running', 'lost');

-- Sizes by transcript, without reading a block.
CREATE INDEX block_sizes ON blocks (transcript, raw_bytes, octet_length(data));
-- The branches that a chat has left.
CREATE INDEX nodes_off_branch ON nodes (transcript, seq) WHERE NOT on_branch;
