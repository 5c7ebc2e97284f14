"""A running service, reached over HTTP."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any
from urllib.parse import quote

import httpx
import msgspec

from coterie.errors import CoterieError, InputError, UnavailableError
from coterie.registry.changing import Effect
from coterie.registry.study import Study

_ATTEMPTS = 6
_RESULTS_SECONDS = 600
# Erasing takes as long as the study is large.
_AS_LONG_AS_IT_TAKES = httpx.Timeout(None, connect=5)


class Client:
    """Has the verbs of `coterie.registry.studies.Studies`, so commands work on either."""

    def __init__(self, url: str, token: str | None) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"{url!r} is not an address such as http://127.0.0.1:8400.")
        self._url = url
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(120, connect=5))

    def close(self) -> None:
        self._http.close()

    def all(self) -> list[Study]:
        return msgspec.convert(self._ask("GET", "studies")["studies"], list[Study])

    def create(self, name: str, changes: Mapping[str, Any]) -> Study:
        return self._study("POST", name, changes)

    def ensure(self, name: str, changes: Mapping[str, Any]) -> Study:
        return self._study("PUT", name, changes)

    def change(self, name: str, changes: Mapping[str, Any]) -> Study:
        return self._study("PATCH", name, changes)

    def preview(self, name: str, changes: Mapping[str, Any]) -> Effect:
        path, body = f"studies/{quote(name, safe='')}/preview", msgspec.json.encode(changes)
        return msgspec.convert(self._ask("POST", path, content=body), Effect)

    def delete(self, name: str) -> None:
        self._ask("DELETE", f"studies/{quote(name, safe='')}", timeout=_AS_LONG_AS_IT_TAKES)

    def enrolled(self, name: str) -> int:
        """How many are on the study's roster."""
        studies = self._ask("GET", "studies")["studies"]
        return sum(study["enrolled"] for study in studies if study["name"] == name)

    def about(self, study: str, verb: str, path: str, **body: object) -> dict[str, Any]:
        timeout = _AS_LONG_AS_IT_TAKES if path == "forget" else self._http.timeout
        return self._ask(
            verb, f"studies/{quote(study, safe='')}/{path}", json=body, timeout=timeout
        )

    def download(self, file: str, params: Mapping[str, str], out: IO[bytes]) -> bool:
        """An export, as `fetch` gives it."""
        return self.fetch(f"export/{file}", params, out)

    def fetch(self, path: str, params: Mapping[str, str], out: IO[bytes]) -> bool:
        """Waits while the results are not ready, and says whether they are of the latest state."""
        deadline = time.monotonic() + _RESULTS_SECONDS
        while True:
            with self._response("GET", path, params=params, timeout=None) as response:
                waiting = "coterie-not-ready" in response.headers and time.monotonic() < deadline
                if response.is_error and not waiting:
                    self._answer(response)
                if not waiting:
                    out.writelines(response.iter_bytes())
                    return bool(response.headers.get("coterie-up-to-date") != "false")
            time.sleep(0.5)

    def get(self, path: str, params: Mapping[str, str]) -> dict[str, Any]:
        """The answer of a route under /api. One of null is empty."""
        return self._ask("GET", path, params=params)

    def status(self, study: str | None) -> dict[str, Any]:
        return self._ask("GET", "status", params={"study": study} if study else {})

    def post_events(
        self, study: str, body: bytes, media_type: str, rejected: Mapping[str, int]
    ) -> None:
        headers = {
            "Content-Type": media_type,
            "Coterie-Rejected": msgspec.json.encode(rejected).decode(),
        }
        post = partial(
            self._ask, "POST", "events", params={"study": study}, content=body, headers=headers
        )
        answer = _patiently(post)
        if answer["rejected"]:
            cause = answer["errors"][0]["message"]
            raise CoterieError(f"The service refused {answer['rejected']} events: {cause}.")

    def _study(self, verb: str, name: str, changes: Mapping[str, Any]) -> Study:
        return msgspec.convert(
            self._ask(
                verb, f"studies/{quote(name, safe='')}", content=msgspec.json.encode(changes)
            ),
            Study,
        )

    def _ask(self, verb: str, path: str, **request: Any) -> dict[str, Any]:
        with self._response(verb, path, **request) as response:
            return self._answer(response)

    @contextmanager
    def _response(self, verb: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(
                verb, f"{self._url.rstrip('/')}/api/{path}", **request
            ) as response:
                yield response
        except (httpx.RequestError, httpx.InvalidURL) as error:
            raise UnavailableError(
                f"No service answers at {self._url} ({error}). Start one with `coterie up`."
            ) from None

    def _answer(self, response: httpx.Response) -> dict[str, Any]:
        try:
            answer = msgspec.json.decode(response.read() or b"{}", type=dict[str, Any] | None) or {}
        except ValueError:
            answer = {"error": f"{self._url} answered {response.status_code}, and not as Coterie."}
        if "error" in answer or (response.is_error and "errors" not in answer):
            kind = (
                UnavailableError if response.status_code in (429, 502, 503, 504) else CoterieError
            )
            raise kind(answer.get("error", f"{self._url} answered {response.status_code}."))
        return answer


@dataclass(frozen=True)
class RemoteBookmarks:
    """Has the verbs of `coterie.registry.bookmarks.Bookmarks` that replay needs."""

    client: Client

    def get(self, study: str, trace: str) -> int | None:
        reached: int | None = self.client.about(study, "GET", f"bookmarks/{trace}")["reached"]
        return reached

    def put(self, study: str, trace: str, reached: int | None) -> None:
        _patiently(partial(self.client.about, study, "PUT", f"bookmarks/{trace}", reached=reached))


def _patiently(ask: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Try again while the service is unavailable. Only for what is harmless to repeat."""
    for attempt in range(1, _ATTEMPTS):
        with suppress(UnavailableError):
            return ask()
        time.sleep(attempt)
    return ask()
