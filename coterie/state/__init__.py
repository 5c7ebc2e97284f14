"""A study's state: facts, which merge as sets, and the counts and visits derived from them."""
