"""Makes calls that may be nonsense, and notes each answer that no server should give."""

import itertools
from collections import Counter

import grpc
import numpy as np
from google.protobuf import text_format

from harness import PATIENCE
from robustness.generator import parts_of
from sharing.api import METHODS

FAULTS = {"INTERNAL", "UNKNOWN", "DATA_LOSS", "UNAVAILABLE", "UNIMPLEMENTED", "UNAUTHENTICATED"}
# A valid request may ask for hours of work, and a stream may have nothing more to say.
SECONDS_FOR_WORK = 1
SECONDS_FOR_STREAM = 0.05
POSE_FIELDS = {"Poses": ["values"], "GhostSet": ["poses", "values"]}
KEY_FIELDS = {"Keys": ["frames", "values"], "Trail": ["positions", "key_positions"]}


def show(request):
    return text_format.MessageToString(request, as_one_line=True)[:1500]


def is_finite(reply):
    for part in parts_of(reply):
        kind = part.DESCRIPTOR.name
        arrays = [np.frombuffer(getattr(part, name), "<f4") for name in POSE_FIELDS.get(kind, ())]
        arrays += [list(getattr(part, name)) for name in KEY_FIELDS.get(kind, ())]
        if not all(np.isfinite(array).all() for array in arrays):
            return False
    return True


class Caller:
    def __init__(self, server, api):
        self.server = server
        self.api = api
        self.faults = []
        self.outcomes = Counter()
        self.context = ""
        self.error = None

    def fault(self, what, name, request):
        self.faults.append(f"{what}\n  {name} {show(request)}{self.context}")

    def __call__(self, name, *requests, patient=False):
        """The first few replies, or None after an error. Only a two-way stream takes several."""
        method, replies, self.error = METHODS[name], [], None
        is_endless = method.client_streaming or name == "Watch"
        seconds = SECONDS_FOR_STREAM if is_endless else SECONDS_FOR_WORK
        try:
            answer = self.api.stub(name)(
                iter(requests) if method.client_streaming else requests[0],
                timeout=PATIENCE if patient else seconds,
                metadata=self.api.metadata,
            )
            if method.server_streaming:
                for reply in itertools.islice(answer, len(requests) if is_endless else 50):
                    replies += [reply]
                answer.cancel()
            else:
                replies.append(answer)
        except grpc.RpcError as error:
            self.error = error
            self._judge(error, name, requests[-1])
        self.outcomes[self.error.code().name if self.error else "OK"] += 1
        if not all(map(is_finite, replies)):
            self.fault("A number of a pose or key is not finite", name, requests[-1])
        return None if self.error else replies

    @property
    def timed_out(self):
        """The server may see the deadline pass first, and then calls it a cancellation."""
        return self.error is not None and self.error.code().name in (
            "DEADLINE_EXCEEDED",
            "CANCELLED",
        )

    def _judge(self, error, name, request):
        code, sentence = error.code().name, error.details() or ""
        if code == "UNAVAILABLE":
            raise AssertionError(
                f"The server is gone after {name} {show(request)}{self.context}\n{sentence}\n"
                + self.server.log.read_text()[-4000:]
            )
        reason = dict(error.trailing_metadata() or ()).get("pegbar-reason")
        if code in FAULTS or not (self.timed_out or (reason and len(sentence.split()) > 2)):
            self.fault(f"{code}, {reason}: {sentence}", name, request)
