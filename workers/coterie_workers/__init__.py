"""The workers: keep groups, their history and predictions up to date with the state."""
