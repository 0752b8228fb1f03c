-- Forms that have been acted on, so that one which comes again only gets the same reply.
CREATE TABLE sent_forms (
    digest TEXT PRIMARY KEY,  -- SHA-256 of all that was sent
    reply BLOB NOT NULL,  -- its headers in JSON, as a Fernet token whose key only the form gives
    expires REAL NOT NULL
) WITHOUT ROWID;
