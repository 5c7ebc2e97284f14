"""A Bytewax dataflow from a topic to a function that takes a batch of messages."""

from bytewax import operators
from bytewax.connectors.kafka import KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.outputs import DynamicSink, StatelessSinkPartition
from bytewax.run import cli_main
from settings import BROKER, CONSUMER


def run(topic, batch_size, write):
    class Partition(StatelessSinkPartition):
        def write_batch(self, items):
            write(items)

    class Sink(DynamicSink):
        def build(self, step_id, worker_index, worker_count):
            return Partition()

    flow = Dataflow("ingest")
    source = KafkaSource([BROKER], [topic], add_config=CONSUMER, batch_size=batch_size)
    operators.output("store", operators.input("kafka", flow, source), Sink())
    cli_main(flow)
