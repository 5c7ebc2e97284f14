from coterie.events.json_lines import to_json_lines
from coterie.events.model import association_count, sighting_count
from coterie.registry.study import Study
from coterie.state.memory import MemoryState
from coterie_transport.publisher import Message
from deployments import eventually, metric
from samples import facts_of, simulated


def test_a_backlog_of_several_fetches_is_taken_whole_and_once(deployment):
    records, study = simulated(10, 2), Study("default")
    # Padding makes a few events fill several fetches.
    values = [line.ljust(2000) for line in to_json_lines(records).splitlines()]
    values.insert(len(values) // 2, b"{")
    topic = deployment.kafka.events
    deployment.connect().publisher.publish(Message(topic, 0, value) for value in values)
    [agent] = deployment.start("stream")

    size = sighting_count(records) + association_count(records)
    eventually(lambda: deployment.status(study).records.received > size)
    status = deployment.status(study)
    assert (status.records.received, status.rejected) == (size + 1, {"bad_json": 1})
    assert status.digest == MemoryState.of([facts_of(records)], study).digest
    eventually(lambda: metric(agent.url, "coterie_stream_public_events_total") == len(values), 10)
