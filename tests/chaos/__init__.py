"""Seeded faults in the middle of replays, on real Kafka and Redis. `make chaos` runs 200."""
