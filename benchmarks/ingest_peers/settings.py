"""Where the peers find Kafka."""

import os

BROKER = os.environ["COTERIE_KAFKA"].removeprefix("kafka://")
PREFIX = os.environ["COTERIE_TOPIC_PREFIX"]
# By default librdkafka rests for a second whenever its queue has been full.
CONSUMER = {"fetch.queue.backoff.ms": "10"}
