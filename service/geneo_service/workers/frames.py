"""What the server and a worker send each other: a JSON header and a body, each behind its length."""

import struct
from typing import Any

import orjson

LENGTHS = struct.Struct("!IQ")
CHUNK = 2**20


def head(header: dict[str, Any], body_length: int) -> bytes:
    text = orjson.dumps(header)
    return LENGTHS.pack(len(text), body_length) + text
