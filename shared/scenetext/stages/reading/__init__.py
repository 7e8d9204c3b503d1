"""`read-words`: text recognition."""
