-- Format version 1. docs/storage.md describes it.

-- The truth ------------------------------------------------------------------------------------

CREATE TABLE transcripts (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id  TEXT NOT NULL UNIQUE,
    session_key TEXT NOT NULL,
    ending      TEXT,                       -- 'reset' or 'deleted', where that is known
    continued   INTEGER NOT NULL DEFAULT 0, -- Creel itself has added events
    outline     TEXT NOT NULL DEFAULT '{}'  -- derived
) STRICT;
CREATE INDEX transcripts_by_key ON transcripts (session_key);

-- One zstd frame of JSON lines, each an event as it arrived.
CREATE TABLE blocks (
    transcript INTEGER NOT NULL,
    first_seq  INTEGER NOT NULL,
    raw_bytes  INTEGER NOT NULL,
    data       BLOB NOT NULL,
    PRIMARY KEY (transcript, first_seq)
) STRICT;

-- Events that the tree must not take as written.
CREATE TABLE placements (
    transcript INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    placement  TEXT NOT NULL, -- 'joined': it starts a second file, and follows the leaf
    PRIMARY KEY (transcript, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    key        TEXT PRIMARY KEY,
    transcript INTEGER NOT NULL,
    updated_at INTEGER NOT NULL, -- this and the rest are derived from the entry
    pinned     INTEGER NOT NULL,
    archived   INTEGER NOT NULL,
    listing    TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_in_list_order ON sessions (pinned DESC, updated_at DESC, key, archived);
CREATE INDEX sessions_by_transcript ON sessions (transcript);

-- Apart from `sessions`, because an entry can hold 50 KB that no list needs. zstd-compressed JSON.
CREATE TABLE entries (
    key  TEXT PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- Messages acknowledged while their chat was busy.
CREATE TABLE queued (
    id          INTEGER PRIMARY KEY,
    session_key TEXT NOT NULL,
    event_id    TEXT NOT NULL,
    event       TEXT NOT NULL,
    UNIQUE (session_key, event_id)
) STRICT;

-- What was imported, so that it is never imported twice.
CREATE TABLE transcript_origins (
    session_id  TEXT PRIMARY KEY, -- as the source calls it
    transcript  INTEGER NOT NULL,
    fingerprint TEXT              -- of the source, when it was last read without trouble
) STRICT, WITHOUT ROWID;

CREATE TABLE row_origins (
    session_id TEXT NOT NULL, -- this and source_key are as the source calls them
    source_key TEXT NOT NULL,
    source     TEXT NOT NULL,
    key        TEXT NOT NULL,
    transcript INTEGER NOT NULL,
    entry_hash INTEGER NOT NULL,
    PRIMARY KEY (session_id, source_key)
) STRICT, WITHOUT ROWID;
CREATE INDEX row_origins_by_key ON row_origins (key);

-- Derived from the blocks and placements -------------------------------------------------------

CREATE TABLE nodes (
    id              INTEGER PRIMARY KEY, -- also the event's row in `words`
    transcript      INTEGER NOT NULL,
    seq             INTEGER NOT NULL,
    kind            INTEGER NOT NULL,
    id_hash         INTEGER NOT NULL,
    time            INTEGER NOT NULL,
    shown           INTEGER NOT NULL,
    spoken          INTEGER NOT NULL,
    tokens          INTEGER NOT NULL,
    reported_tokens INTEGER,
    first_kept      INTEGER,
    parent          INTEGER,
    on_branch       INTEGER NOT NULL,
    position        INTEGER -- from 1, among the shown events of the active branch
) STRICT;
CREATE UNIQUE INDEX nodes_in_log_order ON nodes (transcript, seq);
CREATE INDEX nodes_by_id ON nodes (transcript, id_hash);
CREATE INDEX nodes_in_history ON nodes (transcript, position) WHERE position IS NOT NULL;
CREATE INDEX checkpoints ON nodes (transcript, seq) WHERE kind IN (6, 7) AND on_branch;

-- Creel splits and folds the words itself; FTS5 only keeps which events have which.
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', columnsize = 0, detail = none, tokenize = 'ascii');
