"""`fix`, `why` and `scan`: from a symptom to proposed edits, through one sandbox."""
