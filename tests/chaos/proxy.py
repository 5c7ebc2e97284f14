"""A TCP relay on loopback whose connections can be cut."""

import socket
import socketserver
import threading
import time
from contextlib import suppress

from coterie_stack.process import free_port


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 64

    def __init__(self, target):
        self.port, self._target = free_port(), target
        self._open, self._cut_until = set(), 0
        super().__init__(("127.0.0.1", self.port), None)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut(self, seconds):
        self._cut_until = time.monotonic() + seconds
        _hang_up(*self._open)
        time.sleep(seconds)

    def finish_request(self, near, address):
        if time.monotonic() < self._cut_until:
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as far:
            self._open.add(near)
            threading.Thread(target=_relay, args=(far, near), daemon=True).start()
            _relay(near, far)
        self._open.discard(near)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


def _relay(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            sink.sendall(data)
    _hang_up(source, sink)


def _hang_up(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
