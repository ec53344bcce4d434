"""The API on bare gRPC, with requests in text form, so that nothing is retried or smoothed over."""

import contextlib
import importlib
import pkgutil
import queue
import struct

import grpc
import pytest
from google.protobuf import message_factory, text_format

import pegbar.v1
from harness import PATIENCE

METHODS = {
    method.name: method
    for module in pkgutil.iter_modules(pegbar.v1.__path__)
    for service in importlib.import_module(
        f"pegbar.v1.{module.name}"
    ).DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

# Of a query for ghosts.
ONE_BEFORE = "settings { series { before: 1 } }"


def request_of(name, text=""):
    return text_format.Parse(text, message_factory.GetMessageClass(METHODS[name].input_type)())


def reason_of(error):
    return dict(error.trailing_metadata() or ()).get("pegbar-reason", error.code().name)


@contextlib.contextmanager
def refused(reason, *words):
    """The calls within must fail for that reason, with those words in the message."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert reason_of(caught.value) == reason, caught.value.details()
    for word in words:
        assert word in caught.value.details()


class Api:
    """One caller, on a connection of its own."""

    def __init__(self, address, author="tester", token=None):
        self.address = address
        self.author = author
        self.token = token
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self.channel = grpc.insecure_channel(address, options)

    def stub(self, name):
        method = METHODS[name]
        sides = (method.client_streaming, method.server_streaming)
        kind = "_".join("stream" if streams else "unary" for streams in sides)
        return getattr(self.channel, kind)(
            f"/{method.containing_service.full_name}/{name}",
            request_serializer=lambda request: request.SerializeToString(),
            response_deserializer=message_factory.GetMessageClass(method.output_type).FromString,
        )

    @property
    def metadata(self):
        bearer = [("authorization", f"Bearer {self.token}")] if self.token else []
        return [("pegbar-author", self.author), *bearer]

    def __call__(self, name, request="", timeout=PATIENCE):
        """A reply, or a stream of them. A two-way stream takes more requests with `send`."""
        if isinstance(request, str):
            request = request_of(name, request)
        if not METHODS[name].client_streaming:
            return self.stub(name)(request, timeout=timeout, metadata=self.metadata)
        outbox = queue.SimpleQueue()
        outbox.put(request)
        call = self.stub(name)(iter(outbox.get, None), timeout=timeout, metadata=self.metadata)
        call.add_done_callback(lambda _: outbox.put(None))
        call.send = lambda text: outbox.put(request_of(name, text))
        return call

    def start(self, name, request):
        """The future of a unary call."""
        if isinstance(request, str):
            request = request_of(name, request)
        return self.stub(name).future(request, timeout=PATIENCE, metadata=self.metadata)

    def commit(self, *edits, rest=""):
        return self("Commit", batch(*edits, rest=rest)).revision

    def head(self):
        return self("ListLibraries").revision

    def keys(self, path, animation="shot", layer="", rest=""):
        """A channel's values by frame. Empty if there is no such channel."""
        request = request_of("ListKeys", f"{address(path, animation, layer)} {rest}")
        found = {}
        while True:
            try:
                page = self("ListKeys", request)
            except grpc.RpcError as error:
                if "has no channel" in error.details():
                    return found
                raise
            found.update(zip(page.keys.frames, page.keys.values, strict=True))
            request.page_token = page.next_page_token
            if not request.page_token:
                return found

    def value(self, path, frame=0, animation="shot", rest=""):
        times = f"times {{ list {{ values: {frame} }} }}"
        reply = self("Evaluate", f"query {{ {query(path, animation)} }} {times} {rest}")
        return floats(reply.poses)[0]

    def watch(self, request=""):
        """The stream, with its first message read."""
        stream = self("Watch", request)
        stream.first = next(stream)
        return stream

    def token_for(self, user, *roles, rest=""):
        """A new caller. Each role is ROLE or ROLE:LIBRARY."""
        pairs = (role.partition(":") for role in roles)
        grants = "".join(
            f"grants {{ role: ROLE_{r.upper()} library: '{at}' }}" for r, _, at in pairs
        )
        reply = self("CreateToken", f"token {{ user: '{user}' {grants} {rest} }}")
        caller = Api(self.address, "ignored", reply.secret)
        caller.id = reply.token.id
        return caller


def batch(*edits, rest=""):
    return "".join(f"edits {{ {edit} }}" for edit in edits) + rest


def floats(poses):
    """The numbers of a Poses, or those that a GhostSet sends."""
    data = poses.poses if poses.DESCRIPTOR.name == "GhostSet" else poses.values
    return list(struct.unpack(f"<{len(data) // 4}f", data))


def address(path, animation="shot", layer=""):
    return f"""channel {{ animation: '{animation}' layer: '{layer}' path: '["{path}"]' }}"""


def query(path, animation="shot"):
    return f"""subject: '{animation}' format: POSE_FORMAT_PROPERTY_VALUES targets: '["{path}"]'"""


def key(path, frame, value, animation="shot", layer=""):
    """An edit. `frame` and `value` may be lists."""
    keys = f"frames: {frame} values: {value} interpolations: INTERPOLATION_LINEAR"
    return f"set_keys {{ {address(path, animation, layer)} keys {{ {keys} }} }}"


def layer(name, animation="shot", settings=""):
    return f"create_layer {{ animation: '{animation}' layer {{ name: '{name}' {settings} }} }}"


def animation(name="shot", settings=""):
    """The edits that make one, with a slot and the layer "Base"."""
    return [
        f"create_data_block {{ data_block {{ name: '{name}' animation {{}} {settings} }} }}",
        f"create_slot {{ animation: '{name}' }}",
        layer("Base", name),
    ]


def library(name):
    return f"create_library {{ library {{ name: '{name}' }} }}"


def link(source, into="shot", when=""):
    return f"create_link {{ source {{ data_block: '{source}' {when} }} into: '{into}' }}"


def next_commit(stream):
    return next(message for message in stream if message.HasField("entry"))


def next_team(stream, wanted=lambda _: True):
    return next(m.team for m in stream if m.HasField("team") and wanted(m.team))
