"""Opens what every Kafka client of Coterie needs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from coterie.ids import Secret
from coterie_transport.connection import Kafka
from coterie_transport.publisher import KafkaSink, Publisher
from coterie_transport.topic_studies import TopicStudies
from coterie_transport.topics import ensure_topics


@dataclass(frozen=True)
class Cluster:
    kafka: Kafka
    publisher: Publisher
    studies: TopicStudies

    def sink(self, secret: Secret) -> KafkaSink:
        """Raises InputError unless this is the deployment's secret."""
        self.studies.check_fingerprint(secret.fingerprint)
        return KafkaSink(self.publisher, secret.fingerprint)


@contextmanager
def open_cluster(kafka: Kafka) -> Iterator[Cluster]:
    ensure_topics(kafka)
    with closing(Publisher(kafka)) as publisher, closing(TopicStudies(publisher)) as studies:
        yield Cluster(kafka, publisher, studies)
