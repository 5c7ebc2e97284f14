"""The rows that methods.py prints, a file for each kind."""
