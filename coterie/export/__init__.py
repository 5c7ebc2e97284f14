"""Takes a study out of Coterie: its events, its results as tables, and its graph."""
