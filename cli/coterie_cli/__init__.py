"""The `coterie` command: the only place that wires the parts together."""
