"""Turns exceptions into the API's one shape of refusal, `{"error": "..."}`."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec
from litestar import Response
from litestar.exceptions import HTTPException, ValidationException
from litestar.openapi import ResponseSpec
from litestar.types import ExceptionHandlersMap

from coterie.errors import (
    CoterieError,
    InputError,
    StudyConflictError,
    UnavailableError,
    UnknownStudyError,
)
from coterie.results.queries import NotReadyError

_STATUSES: dict[type[Exception], int] = {
    UnknownStudyError: 404,
    StudyConflictError: 409,
    InputError: 400,
    UnavailableError: 503,
    CoterieError: 500,
}
_MEANINGS = {
    400: "The request cannot be used as it is.",
    401: "The token is missing, unknown or revoked.",
    403: "This token, host or site may not ask this.",
    404: "There is no such study, or no such thing in it.",
    408: "The body took too long to arrive.",
    409: "The study exists already, or has other settings.",
    413: "The body is too large.",
    415: "The Content-Encoding is not gzip.",
    429: "A limit is reached. Send this again after Retry-After seconds.",
    500: "The service failed.",
    503: "The store or Kafka does not answer, or a result is not ready. Heed Retry-After.",
}
REQUEST_REASONS = {
    "bad_body": "The body, or a parameter, could not be read.",
    "no_token": "It came with no token, or with a wrong one.",
    "unknown_token": "Its token was never made here, or its study was deleted.",
    "revoked_token": "Its token has been revoked.",
    "not_allowed": "Its token, or its host, may not use that address.",
    "no_such_study": "It named a study that does not exist.",
    "wrong_address": "Nothing takes such a request at that address.",
    "too_slow": _MEANINGS[408],
    "too_large": _MEANINGS[413],
    "bad_encoding": _MEANINGS[415],
    "no_roster": "A gateway posted to a study that has no roster, so nothing was kept.",
    "over_limit": "The sender was over a limit, and was told to send it again later.",
    "unavailable": "The store or Kafka was down, and the sender was told to send it again.",
    "failed": "The service failed; its log says why.",
}
"""Why a whole request is refused, by its code in the log of refusals."""
_REASON_OF = {
    401: "no_token",
    403: "not_allowed",
    404: "wrong_address",
    405: "wrong_address",
    408: "too_slow",
    413: "too_large",
    415: "bad_encoding",
    429: "over_limit",
    500: "failed",
    503: "unavailable",
}
_UNEXPECTED = "The service failed; its log says why. Sending this again is harmless."


class Refusal(msgspec.Struct, frozen=True):
    error: str


class StatusError(HTTPException):
    """Raised in a handler to answer with this status and sentence.

    `reason` is its code in the log of refusals, where the status does not say enough.
    """

    def __init__(
        self, status: int, sentence: str, retry_after: int | None = None, *, reason: str = ""
    ) -> None:
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        if status == 401:
            headers["WWW-Authenticate"] = 'Basic realm="Coterie"'
        super().__init__(detail=sentence, status_code=status, headers=headers)
        self.reason = reason


def declared(*statuses: int, body: Any = Refusal) -> dict[int, ResponseSpec]:
    """These refusals, as a handler's `responses`."""
    return {
        status: ResponseSpec(body, generate_examples=False, description=_MEANINGS[status])
        for status in statuses
    }


def explanation(error: Exception) -> tuple[str, str]:
    """The reason and the sentence under which a refused request is logged."""
    if isinstance(error, StatusError):
        return error.reason or _REASON_OF.get(error.status_code, "bad_body"), error.detail
    if isinstance(error, InputError):
        reason = "no_such_study" if isinstance(error, UnknownStudyError) else "bad_body"
        return reason, as_sentence(str(error))
    # Others' sentences may hold the path, or where the store is.
    if isinstance(error, HTTPException):
        reason = _REASON_OF.get(error.status_code, "bad_body")
    else:
        reason = "unavailable" if isinstance(error, UnavailableError) else "failed"
    return reason, REQUEST_REASONS[reason]


def as_sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def _refusal(status: int, sentence: str, headers: Mapping[str, str] | None) -> Response[Refusal]:
    return Response(Refusal(sentence), status_code=status, headers=headers)


def _of_library(status: int, request: object, error: Exception) -> Response[Refusal]:
    if isinstance(error, NotReadyError):
        return _refusal(status, str(error), {"Retry-After": "1", "Coterie-Not-Ready": "true"})
    return _refusal(status, str(error), {"Retry-After": "5"} if status == 503 else None)


def _of_http(request: object, error: HTTPException) -> Response[Refusal]:
    return _refusal(error.status_code, error.detail, error.headers)


def _of_validation(request: object, error: ValidationException) -> Response[Refusal]:
    faults = error.extra if isinstance(error.extra, list) else []
    # An argument ends in an underscore where Python, or a dependency, has its name.
    names = [fault.get("key", "request").rstrip("_") for fault in faults]
    sentences = [
        f"Bad `{name}`: {fault['message']}." for name, fault in zip(names, faults, strict=True)
    ]
    return _refusal(400, " ".join(sentences) or error.detail, None)


def _of_failure(request: object, error: Exception) -> Response[Refusal]:
    logging.getLogger(__name__).error("A request failed.", exc_info=error)
    return _refusal(500, _UNEXPECTED, None)


EXCEPTION_HANDLERS: ExceptionHandlersMap = {
    **{kind: partial(_of_library, status) for kind, status in _STATUSES.items()},
    ValidationException: _of_validation,
    HTTPException: _of_http,
    Exception: _of_failure,
}
