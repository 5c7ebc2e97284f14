"""A study in one file, which either store can write and either can read."""
