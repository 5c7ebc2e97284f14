"""The rows of the ingest benchmark, and what they share."""
