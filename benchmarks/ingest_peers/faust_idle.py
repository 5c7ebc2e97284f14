"""A Faust agent that takes each batch and does nothing with it, but count it."""

import os
import sys

import faust
import redis
from settings import BROKER, PREFIX

app = faust.App(PREFIX, broker=f"kafka://{BROKER}", web_enabled=False, stream_recovery_delay=0)
client = redis.Redis.from_url(os.environ["COTERIE_REDIS"])
taken = 0


@app.agent(app.topic(f"{PREFIX}.batches", key_serializer="raw", value_serializer="raw"))
async def idle(stream):
    global taken
    async for _ in stream:
        taken += 1


@app.task
async def report():
    while not app.should_stop:
        client.set("messages", taken)
        await app.sleep(0.005)


sys.argv[1:] = ["worker"]
app.main()
