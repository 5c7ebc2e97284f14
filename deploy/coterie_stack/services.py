"""Coterie's own services as child processes."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx

from coterie_stack.process import Process, listens

COTERIE = (sys.executable, "-m", "coterie_cli")


class Service(Process):
    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path,
        port: int,
        variables: Mapping[str, str],
        program: Sequence[str] = COTERIE,
    ) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self._port = port
        command = [*program, *arguments, "--port", str(port)]
        super().__init__(command, folder / f"{arguments[0]}-{port}.log", self.healthy, variables)

    def healthy(self) -> bool:
        try:
            return listens(self._port) and httpx.get(f"{self.url}/healthz").is_success
        except httpx.TransportError:
            return False
