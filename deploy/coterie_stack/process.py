"""A child process with a log file."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

TOOLS = Path(__file__).parents[2] / ".tools"
_handed_out: set[int] = set()


def free_port() -> int:
    """Below those that the system gives to clients, so it stays free while its server restarts."""
    while True:
        port = random.randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _handed_out:
                _handed_out.add(port)
                return port


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def environment(extra: Mapping[str, str]) -> dict[str, str]:
    """This process's, with the programs that `make` has installed on the PATH."""
    path = os.pathsep.join([f"{TOOLS}/bin", f"{TOOLS}/conda/bin", os.environ["PATH"]])
    return {**os.environ, "PATH": path, **extra}


class Process:
    """Started by `with` or `start`. It may be started again after it has ended."""

    def __init__(
        self,
        command: Sequence[str],
        log: Path,
        ready: Callable[[], bool],
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.command, self.log, self._ready = command, log, ready
        self._environment = environment(variables or {})

    def start(self) -> Self:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            # In its own session, Ctrl-C does not reach it before those that depend on it stop.
            self.child = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._environment,
                cwd=self.log.parent,
                start_new_session=True,
            )
        return self

    def wait_until_ready(self, seconds: float = 90) -> Self:
        deadline = time.monotonic() + seconds
        while not self._ready():
            if self.child.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(
                    f"{self.log.stem} did not start:\n{self.log.read_text()[-3000:]}"
                )
            time.sleep(0.05)
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.child.send_signal(how)
        try:
            return self.child.wait(30)
        except subprocess.TimeoutExpired:
            return self.stop(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()
