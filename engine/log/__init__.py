"""The SQLite log of assessments and learning."""
