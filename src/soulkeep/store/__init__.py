"""The database and its signed journal. All SQL lives here."""
