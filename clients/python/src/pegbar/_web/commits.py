"""Remembers a transport's commits, so that a stream can drop a draft that has become one.

The server does that in its own streams, but a unary read takes no request id with its draft.
"""

from __future__ import annotations

import enum
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pegbar._retry import leaves_doubt
from pegbar.errors import PegbarError
from pegbar.transport import Metadata

_CAPACITY = 1024

_Key = tuple[str, tuple[tuple[str, bytes], ...]]


class Fate(enum.Enum):
    """What has become of a request id."""

    UNUSED = enum.auto()
    UNDER_WAY = enum.auto()
    # Also if the reply was lost: edits had better be missing for a moment than show twice.
    STORED = enum.auto()


class Commits:
    """The latest commits, by request id and caller. Thread-safe."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._under_way: Counter[_Key] = Counter()
        # Whether each is certainly stored, or only perhaps.
        self._stored: OrderedDict[_Key, bool] = OrderedDict()

    @contextmanager
    def sending(self, request: Any, metadata: Metadata) -> Iterator[None]:
        """Surrounds one try of a commit."""
        key = request.request_id, tuple(metadata)
        with self._changed:
            self._under_way[key] += 1
        is_stored, is_in_doubt = False, True
        try:
            yield
            is_stored = True
        except PegbarError as error:
            is_in_doubt = leaves_doubt(error, key in self._stored)
            raise
        finally:
            with self._changed:
                self._under_way -= Counter([key])
                is_stored |= self._stored.pop(key, False)
                if request.request_id and (is_stored or is_in_doubt):
                    self._stored[key] = is_stored
                if len(self._stored) > _CAPACITY:
                    self._stored.popitem(last=False)
                self._changed.notify_all()

    def fate(self, request_id: str, timeout: float, metadata: Metadata) -> Fate:
        """Waits at most `timeout` seconds for a commit that is under way."""
        key = request_id, tuple(metadata)
        with self._changed:
            if request_id and not self._changed.wait_for(lambda: not self._under_way[key], timeout):
                return Fate.UNDER_WAY
            return Fate.STORED if key in self._stored else Fate.UNUSED
