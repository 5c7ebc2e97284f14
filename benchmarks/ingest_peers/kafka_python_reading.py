"""Only reads the public topic, with kafka-python: what the drain would start from with it."""

import os

import redis
from kafka import KafkaConsumer
from settings import BROKER, PREFIX

client = redis.Redis.from_url(os.environ["COTERIE_REDIS"])
consumer = KafkaConsumer(
    f"{PREFIX}.events",
    bootstrap_servers=BROKER,
    auto_offset_reset="earliest",
    metrics_enabled=False,
)
while True:
    client.incrby("messages", sum(map(len, consumer.poll(100, 50_000).values())))
