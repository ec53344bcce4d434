"""How messages reach a server: the interface that any transport implements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from pegbar.errors import from_status

__all__ = ["Metadata", "Method", "Replies", "Transport", "from_status"]

Response = TypeVar("Response", bound=Message)
Response_co = TypeVar("Response_co", bound=Message, covariant=True)
Metadata = Sequence[tuple[str, bytes]]


@dataclass(frozen=True)
class Method(Generic[Response]):
    """One call of the API, and the class whose `FromString` a transport reads replies with."""

    descriptor: MethodDescriptor
    response: type[Response]

    @property
    def path(self) -> str:
        """Such as "/pegbar.v1.EditService/Commit"."""
        return f"/{self.descriptor.containing_service.full_name}/{self.descriptor.name}"

    @property
    def is_idempotent(self) -> bool:
        """Whether the API says that it may be repeated even without a request id."""
        return bool(self.descriptor.GetOptions().idempotency_level)


class Replies(Protocol[Response_co]):
    """The replies of a streaming call."""

    def __iter__(self) -> Iterator[Response_co]: ...

    def __next__(self) -> Response_co: ...

    def cancel(self) -> None:
        """Ends the call, and wakes any thread that waits for a reply."""


class Transport(Protocol):
    """Carries calls. It is thread-safe, and raises only what `from_status` returns."""

    def call(
        self, method: Method[Response], request: Message, metadata: Metadata, timeout: float | None
    ) -> Response:
        """Makes a unary call, once, in at most `timeout` seconds."""

    def stream(
        self, method: Method[Response], request: Message, metadata: Metadata
    ) -> Replies[Response]:
        """Starts a call with a stream of replies."""

    def converse(
        self, method: Method[Response], requests: Iterator[Message], metadata: Metadata
    ) -> Replies[Response]:
        """Starts a two-way stream. `requests` may block, and is read on another thread."""

    def close(self) -> None:
        """Cancels all calls and disconnects."""
