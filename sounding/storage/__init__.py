"""Where runs are kept: SQLite or PostgreSQL, and the record of calls."""
