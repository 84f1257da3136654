CREATE TABLE IF NOT EXISTS "folders" ("id" integer PRIMARY KEY AUTOINCREMENT NOT NULL, "parent_id" integer REFERENCES folders(id), "title" varchar NOT NULL COLLATE NOCASE, UNIQUE (parent_id, title));
CREATE TABLE notes (id TEXT PRIMARY KEY CHECK (length(id) = 32), folder_id INTEGER NOT NULL REFERENCES folders, title TEXT NOT NULL DEFAULT '', body TEXT, meta TEXT CHECK (json_valid(meta)), pinned BOOLEAN NOT NULL DEFAULT 0 CHECK (pinned IN (0, 1)), created TEXT NOT NULL DEFAULT (datetime('now')), updated_ms INT NOT NULL, due DATE, rating REAL, extra) WITHOUT ROWID;
CREATE TABLE tags (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE CHECK (name = lower(name) AND name NOT GLOB '* *')) STRICT;
CREATE TABLE note_tags (note_id TEXT NOT NULL REFERENCES notes ON DELETE CASCADE, tag_id INTEGER NOT NULL REFERENCES tags, PRIMARY KEY (note_id, tag_id));
CREATE TABLE files (id INTEGER PRIMARY KEY, note_id TEXT REFERENCES notes, hash BLOB NOT NULL UNIQUE CHECK (length(hash) = 20), data BLOB, size INTEGER NOT NULL CHECK (typeof(size) = 'integer' AND size >= 0), mime TEXT, added DATETIME, props TEXT, price NUMERIC);
CREATE TABLE log (id INTEGER PRIMARY KEY, note_id TEXT, what TEXT);
CREATE TRIGGER notes_ai AFTER INSERT ON notes BEGIN INSERT INTO log (note_id, what) VALUES (new.id, 'created'); END;
CREATE VIEW tagged AS SELECT n.id, t.name FROM notes n JOIN note_tags nt ON nt.note_id = n.id JOIN tags t ON t.id = nt.tag_id;
