"""From a list of participants to their roster rows, their tokens and a sheet to hand out."""
