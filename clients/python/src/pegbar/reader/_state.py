"""Which state of the library is read, and through what."""

from __future__ import annotations

from pegbar._layouts import Layouts
from pegbar._session import Session
from pegbar.v1 import (
    read_pb2,
)


class State:
    """What each kind of read is made with."""

    def __init__(
        self, session: Session, layouts: Layouts, read: read_pb2.ReadOptions | None
    ) -> None:
        self._session = session
        self._layouts = layouts
        self._read = read
