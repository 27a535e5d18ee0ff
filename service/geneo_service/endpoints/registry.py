"""An endpoint is a function from a request model to a response model. All else is wrapped around it."""

import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from geneo_service import codec

Compute = TypeVar("Compute", bound=Callable[..., BaseModel])


@dataclass(frozen=True)
class Endpoint:
    path: str
    compute: Callable[..., BaseModel]
    request: type[BaseModel]
    response: type[BaseModel]
    example: dict[str, Any]
    takes_file: bool
    """The body is then the function's second argument, and the request model is read from the query."""

    def answer(self, body: bytes, query: dict[str, str]) -> bytes:
        if self.takes_file:
            return codec.encode(self.compute(codec.validate(self.request, query), body))
        return codec.encode(self.compute(codec.validate(self.request, codec.parse(body))))


ENDPOINTS: dict[str, Endpoint] = {}


def endpoint(path: str, /, **example: Any) -> Callable[[Compute], Compute]:
    """Serve the function at POST /v1/`path`. Its name and docstring go to OpenAPI, with the example."""

    def register(compute: Compute) -> Compute:
        request, *file, response = typing.get_type_hints(compute).values()
        ENDPOINTS[path] = Endpoint(path, compute, request, response, example, bool(file))
        return compute

    return register
