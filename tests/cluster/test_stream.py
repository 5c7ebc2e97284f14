import json
from contextlib import closing

import httpx
import redis
from kafka import KafkaAdminClient, TopicPartition

from coterie.registry.study import Study
from coterie.state.memory import MemoryState
from coterie.upkeep.refusal_log import RefusalLog
from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server
from coterie_transport.publisher import KafkaSink, Message
from deployments import Deployment, eventually, metric
from samples import MONDAY, association, facts, facts_of, scan, simulated

ADDRESS = "0a:1b:2c:3d:4e:5f"
DEFAULT = Study("default")
RECORDS = simulated(100, 3)
SIZE = RECORDS["peer"].count() + (~RECORDS["scan"]).sum()


def received(deployment, study=DEFAULT):
    return deployment.status(study).records.received


def publish(sink, records):
    for chunk in records.iter_slices(2000):
        sink.write({DEFAULT: facts_of(chunk)})


def assert_exact(deployment):
    eventually(lambda: received(deployment) >= SIZE)
    status = deployment.status(DEFAULT)
    assert (status.records.received, status.records.duplicate) == (SIZE, 0)
    assert status.digest == MemoryState.of([facts_of(RECORDS)], Study("s")).digest


def test_bad_messages_become_dead_letters_and_the_stream_goes_on(deployment):
    [agent] = deployment.start("stream")
    connection, kafka = deployment.connect(), deployment.kafka
    good = [scan("a", MONDAY, "b", ADDRESS), association("b", MONDAY, "x")]
    bad = [scan("a", "soon", ADDRESS), scan("a", MONDAY, "b", study="nowhere"), {"type": ADDRESS}]
    values = [b"\xff{", *(json.dumps(event).encode() for event in [*bad, *good])]
    connection.publisher.publish(Message(kafka.events, 1, value) for value in values)
    connection.publisher.publish([Message(kafka.batches, 3, b"not a batch")])
    KafkaSink(connection.publisher, "another").write({DEFAULT: facts([scan("a", 5, "b", "c")])})
    connection.sink.write({Study("unheard-of"): facts([scan("a", 5, "b")])})

    eventually(lambda: received(deployment) == 11)
    status = deployment.status(DEFAULT)
    assert status.digest == MemoryState.of([facts(good)], Study("s")).digest
    reasons = {"bad_json": 1, "bad_time": 1, "unknown_study": 2, "bad_event": 1, "bad_batch": 1}
    assert status.rejected == reasons | {"wrong_secret": 2}
    letters = [json.loads(record.value) for record in deployment.messages(kafka.dead_letters)]
    public = [(one["offset"], one["reason"]) for one in letters if one["topic"] == kafka.events]
    assert public == list(enumerate(["bad_json", "bad_time", "unknown_study", "bad_event"]))
    assert len(letters) == metric(agent.url, "coterie_stream_dead_letters_total") == 7
    assert ADDRESS not in json.dumps(letters) + agent.log.read_text()
    assert agent.stop() == 0
    rows = RefusalLog(deployment.store, connection.studies).of(DEFAULT).rows
    assert {(one.sender, one.reason): one.count for one in rows} == {
        **{("public topic", reason): 1 for _, reason in public},
        **{("replay", "bad_batch"): 1, ("replay", "wrong_secret"): 2},
        ("replay", "unknown_study"): 1,
    }


def test_agents_joining_and_leaving_change_nothing(deployment):
    sink, thirds = (
        deployment.connect().sink,
        list(RECORDS.iter_slices(RECORDS.height // 3 + 1)),
    )
    [first] = deployment.start("stream")
    second = deployment.service("stream")
    publish(sink, thirds[0])
    second.wait_until_ready()
    publish(sink, thirds[1])
    eventually(lambda: metric(second.url, "coterie_stream_batches_total"))
    first.child.terminate()
    publish(sink, thirds[2])
    assert_exact(deployment)
    assert first.child.wait(30) == 0


def test_a_wiped_store_stops_the_agent_and_is_rebuilt_on_restart(deployment):
    [agent] = deployment.start("stream")
    publish(deployment.connect().sink, RECORDS)
    assert_exact(deployment)
    redis.Redis.from_url(deployment.redis_url).flushall()
    assert agent.child.wait(30) == 1
    assert "behind what was read" in agent.log.read_text()
    agent.start()
    assert_exact(deployment)


def test_an_offset_that_kafka_no_longer_has_is_a_loud_failure(deployment):
    [agent] = deployment.start("stream")
    assert agent.stop() == 0
    connection, topic = deployment.connect(), deployment.kafka.batches
    connection.publisher.publish([Message(topic, 0, b"x"), Message(topic, 0, b"y")])
    with closing(KafkaAdminClient(**deployment.kafka.client_settings())) as admin:
        admin.delete_records({TopicPartition(topic, 0): 1})
    assert agent.start().child.wait(60) == 1
    assert "no longer has offset 0" in agent.log.read_text()
    deployment.service("stream", "--accept-loss")
    assert eventually(lambda: received(deployment)) == 1


def test_replay_with_another_secret_publishes_nothing(cluster, tmp_path):
    (tmp_path / "t.csv").write_text("time,user,peer\n5,a,b\n")
    done = cluster.replay(tmp_path / "t.csv", "--study", "x", status=1, COTERIE_SECRET="y" * 20)
    assert "another secret" in done.stderr
    assert "x" not in [study["name"] for study in cluster.get("studies")["studies"]]


def test_services_wait_for_redis_report_its_loss_and_stop_cleanly(deployment):
    deployment.redis.stop()
    services = [deployment.service(name) for name in ("serve", "workers")]
    eventually(lambda: all("Trying again" in service.log.read_text() for service in services))
    deployment.redis.start()
    for service in services:
        service.wait_until_ready()
    deployment.redis.stop()
    eventually(lambda: not any(service.healthy() for service in services))
    answer = httpx.get(f"{services[0].url}/api/status")
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5")
    deployment.redis.start()
    for service in services:
        assert service.wait_until_ready().stop() == 0


def test_while_kafka_is_down_posts_are_refused_and_reading_goes_on(tmp_path):
    port = free_port()
    with kafka_server(tmp_path, port) as broker:
        broker.wait_until_ready()
        with Deployment(f"kafka://127.0.0.1:{port}", tmp_path) as own:
            own.start("serve", "stream")

            def post(time):
                return httpx.post(f"{own.url}/api/events", json=scan("a", time, "b"), timeout=60)

            post(1).raise_for_status()
            eventually(lambda: received(own) == 1)
            made = httpx.post(f"{own.url}/api/studies/default/tokens", json={"role": "reader"})
            broker.stop()
            refused = post(2)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert eventually(lambda: own.get("status")["lag"] is None and own.get("studies"))
            with httpx.Client(base_url=own.url, auth=("", made.json()["token"])) as reader:
                assert reader.get("/api/health", timeout=60).json()["users"] == 1
                [row] = reader.get("/api/refusals", timeout=60).json()["refusals"]
                assert (row["reason"], row["sender"]["kind"]) == ("unavailable", "owner")
            broker.start()
            eventually(lambda: post(3).is_success)
            eventually(lambda: received(own) == 2)
