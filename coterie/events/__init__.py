"""Events as they arrive, and the one set of checks that every source goes through."""
