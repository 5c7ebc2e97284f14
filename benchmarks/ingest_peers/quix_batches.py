"""Quix Streams: Coterie's batches through Coterie's fold, in a batching sink."""

from borrowed_fold import BATCHES_AT_ONCE, fold
from quixstreams import Application
from quixstreams.sinks import BatchingSink
from settings import BROKER, CONSUMER, PREFIX


class Fold(BatchingSink):
    def write(self, batch):
        fold((batch.partition, item.offset, item.value) for item in batch)


app = Application(
    BROKER,
    consumer_group=PREFIX,
    auto_offset_reset="earliest",
    consumer_extra_config=CONSUMER,
    commit_every=BATCHES_AT_ONCE,
    commit_interval=0.05,
    consumer_poll_timeout=0.05,
)
app.dataframe(app.topic(f"{PREFIX}.batches", value_deserializer="bytes")).sink(Fold())
app.run()
