"""confluent-kafka: each row of the CSV files as a JSON message, in the files' own order."""

import csv
import sys
from pathlib import Path

import msgspec
from confluent_kafka import Producer
from settings import BROKER, PREFIX

producer = Producer(
    {
        "bootstrap.servers": BROKER,
        "enable.idempotence": True,
        "linger.ms": 50,
        "compression.type": "lz4",
        "delivery.report.only.error": True,
    }
)
topic, encode = f"{PREFIX}.events", msgspec.json.Encoder().encode
for name in sys.argv[1:]:
    with Path(name).open(newline="") as file:
        for row in csv.DictReader(file):
            while True:
                try:
                    producer.produce(topic, encode(row), row["user"])
                    break
                except BufferError:
                    producer.poll(0.005)
sys.exit(producer.flush())
