"""Quix Streams: JSON events to counts in Redis, through a batching sink."""

from counting import count
from quixstreams import Application
from quixstreams.sinks import BatchingSink
from settings import BROKER, CONSUMER, PREFIX


class Counts(BatchingSink):
    def write(self, batch):
        count([item.value for item in batch])


app = Application(
    BROKER,
    consumer_group=PREFIX,
    auto_offset_reset="earliest",
    consumer_extra_config=CONSUMER,
    # A sink is flushed at each commit, and the default of five seconds would be spent idle.
    commit_interval=0.25,
    consumer_poll_timeout=0.05,
)
app.dataframe(app.topic(f"{PREFIX}.events", value_deserializer="json")).sink(Counts())
app.run()
