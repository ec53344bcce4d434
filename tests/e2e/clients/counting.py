"""A transport that counts what passes through it, and can hold calls and watches back."""

import threading
from collections import Counter

from harness import PATIENCE
from pegbar._connect import open_transport


class Counting:
    def __init__(self, address):
        self._inner = open_transport(address, use_proxy=False, ca_file=None)
        self._lock = threading.Lock()
        self.counts = Counter()
        self.evaluated = []
        self.may_evaluate, self.may_watch = threading.Event(), threading.Event()
        self.may_evaluate.set()
        self.may_watch.set()
        self.is_holding = threading.Event()

    def call(self, method, request, metadata, timeout):
        name = method.descriptor.name
        with self._lock:
            self.counts[name] += 1
            if name == "Evaluate":
                self.evaluated.append(list(request.times.list.values))
        reply = self._inner.call(method, request, metadata, timeout)
        if name == "Evaluate" and not self.may_evaluate.is_set():
            self.is_holding.set()
            assert self.may_evaluate.wait(PATIENCE)
        return reply

    def stream(self, method, request, metadata):
        return _Held(self._inner.stream(method, request, metadata), self.may_watch)

    def converse(self, method, requests, metadata):
        return self._inner.converse(method, requests, metadata)

    def close(self):
        self.may_evaluate.set()
        self.may_watch.set()
        self._inner.close()


class _Held:
    def __init__(self, replies, gate):
        self._replies, self._gate = replies, gate

    def __iter__(self):
        return self

    def __next__(self):
        reply = next(self._replies)
        assert self._gate.wait(PATIENCE)
        return reply

    def cancel(self):
        self._replies.cancel()
