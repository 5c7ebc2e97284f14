"""Scores of the methods on whole traces: `coterie evaluate`."""
