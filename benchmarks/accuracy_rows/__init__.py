"""The tables of accuracy.py, a subject a file. Each has `TABLES`: functions of the data folder."""
