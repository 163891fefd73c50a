"""JSON in and out."""

import os
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from soulkeep.errors import BadInput, SoulkeepError
from soulkeep.remote import wire

T = TypeVar("T")

_ENCODER = msgspec.json.Encoder(enc_hook=os.fspath)
_EXTRA_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}}


def json_response(value: object, status: int = 200) -> Response:
    return Response(_ENCODER.encode(value), status, _EXTRA_HEADERS.get(status), "application/json")


def failure(error: SoulkeepError) -> Response:
    return json_response(wire.Failure.of(error), wire.status_of(error))


async def on_failure(request: Request, error: Exception) -> Response:
    assert isinstance(error, SoulkeepError), "it is registered for these alone"
    return failure(error)


def parse(body: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    # PostgreSQL cannot hold a NUL, or even compare with one.
    if b"\\u0000" in body.replace(b"\\\\", b""):
        raise BadInput("The request holds a NUL character.")
    try:
        return decoder.decode(body or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"The request is not valid: {error}.") from None
