"""From a study's counts and visits to groups and predictions, the same in every way of running."""
