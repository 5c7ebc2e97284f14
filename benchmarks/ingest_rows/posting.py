"""POST /api/events from many clients at once, each of which waits for its answer."""

import re
import selectors
import socket
from contextlib import ExitStack
from functools import partial
from itertools import islice

import httpx

from costs import cost_of, median, print_row
from coterie_stack.process import free_port, listens
from ingest_rows.rig import Rig
from ingest_rows.traces import Trace, json_events, simulated

_USERS, _SINGLE_RECORDS = 2000, 15_000
_CROWDS = (32, 256)
_BATCH_EVENTS, _BATCH_CLIENTS = 5000, 4


def rows(bench):
    records = simulated(_USERS, 9, 21)
    with Rig(bench) as rig:
        port = free_port()
        empty = rig.peer("empty_server", port, ready=partial(listens, port))
        server = rig.service("serve")

        def compare(records, events_a_post, clients):
            """A single event is sent with its user's token, and a batch by the owner."""
            users, lines = zip(*json_events(records), strict=True)
            starts = range(0, len(lines), events_a_post)
            bodies = [b"\n".join(lines[at : at + events_a_post]) for at in starts]
            trace, ours, theirs = Trace.of([records]), [], []
            for _ in range(bench.repeats):
                study = rig.new_study()
                expected.append((study, trace))
                tokens = _tokens(rig, study, users) if events_a_post == 1 else [""] * len(bodies)
                post = partial(_post_all, _requests(study, bodies, tokens), clients)
                ours.append(cost_of(partial(post, httpx.URL(server.url).port), server.child.pid)[1])
                theirs.append(cost_of(partial(post, port), empty.child.pid)[1])
            return len(bodies), trace.size, median(ours), median(theirs)

        expected = []
        for clients in _CROWDS:
            posts, _, ours, theirs = compare(records.head(_SINGLE_RECORDS), 1, clients)
            path = f"HTTP, single events with tokens, {posts / ours.wall:,.0f} posts/s"
            given = f"{posts:,} posts, {clients} clients"
            print_row(path, given, ours, "an empty handler", theirs, 0.5)
        posts, size, ours, _ = compare(records, _BATCH_EVENTS, _BATCH_CLIENTS)
        path = f"HTTP, batches, {size / ours.wall:,.0f} events/s"
        given = f"{size:,} simulated events in {posts} posts, {_BATCH_CLIENTS} clients"
        print(f"| {path} | {given} | {ours} | | | | |", flush=True)
        rig.service("stream")
        for study, trace in expected:
            rig.wait_for_counts(study, trace.sizes)
            assert rig.state(study).digest == trace.digest


def _tokens(rig, study, users):
    names = sorted(set(users))
    made = dict(zip(names, rig.cluster.studies.tokens.create_many(study, names), strict=True))
    return [made[user]["token"] for user in users]


def _requests(study, bodies, tokens):
    head = f"POST /api/events?study={study.name} HTTP/1.1\r\nHost: localhost\r\n"
    return [
        (head + f"Authorization: Bearer {token}\r\n" * bool(token)).encode()
        + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        for body, token in zip(bodies, tokens, strict=True)
    ]


def _post_all(requests, clients, port):
    """On bare sockets: an HTTP library would cost more than the server, and hide the difference."""
    requests = iter(requests)
    with ExitStack() as stack, selectors.DefaultSelector() as waiting:
        for request in islice(requests, clients):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            client.sendall(request)
            waiting.register(client, selectors.EVENT_READ, bytearray())
        while waiting.get_map():
            ready = waiting.select(60)
            assert ready, "the server does not answer"
            for (client, _, _, answer), _ in ready:
                received = client.recv(4096)
                assert received, "the server hung up"
                answer += received
                if not answer.endswith(b"}"):
                    continue
                assert re.match(rb'(?s)HTTP/1.1 200 .*"rejected":0,', answer), answer
                answer.clear()
                if request := next(requests, None):
                    client.sendall(request)
                else:
                    waiting.unregister(client)
