"""Remembers layouts, so that names travel once."""

from __future__ import annotations

import threading
from collections import OrderedDict

from pegbar.poses import Layout, decode_layout
from pegbar.v1 import pose_pb2

_CAPACITY = 256


class Layouts:
    """The last layout of each recent query. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_query: OrderedDict[bytes, Layout] = OrderedDict()

    def find(self, query: pose_pb2.PoseQuery) -> Layout | None:
        """The layout whose fingerprint to send with `query`."""
        key = query.SerializeToString()
        with self._lock:
            if key in self._by_query:
                self._by_query.move_to_end(key)
            return self._by_query.get(key)

    def resolve(
        self, query: pose_pb2.PoseQuery, known: Layout | None, sent: pose_pb2.PoseLayout
    ) -> Layout:
        """The layout of a reply, which leaves out `sent` if `known` still holds."""
        if known is not None and not sent.fingerprint:
            return known
        return self.remember(query, decode_layout(sent))

    def remember(self, query: pose_pb2.PoseQuery, layout: Layout) -> Layout:
        """Notes and returns the layout that came for `query`."""
        with self._lock:
            self._by_query[query.SerializeToString()] = layout
            if len(self._by_query) > _CAPACITY:
                self._by_query.popitem(last=False)
        return layout
