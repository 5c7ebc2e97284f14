"""Faust as its tutorial has it: a Record a message, and Redis commands awaited for each.

It does the same job as Coterie's agent for sightings: drop duplicates, and count by hour.
"""

import os

import faust
from redis.asyncio import Redis


class Sighting(faust.Record):
    time: int
    user: str
    peer: str


app = faust.App("textbook", broker=os.environ["KAFKA"], web_enabled=False, topic_partitions=16)
redis = Redis.from_url(os.environ["REDIS"])


@app.agent(app.topic("textbook", value_type=Sighting))
async def count(sightings):
    async for one in sightings:
        if await redis.sadd(f"seen:{one.user}", f"{one.peer}:{one.time}"):
            await redis.hincrby(f"counts:{one.user}", f"{one.peer}:{one.time // 3600}")


app.main()
