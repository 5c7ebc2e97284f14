"""Runs Kafka, Redis and the services as local processes: for `make stack`, tests and benchmarks."""
