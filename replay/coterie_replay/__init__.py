"""Replays traces in time order, and simulates them."""
