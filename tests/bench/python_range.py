"""Usage: python_range.py PEGBAR_BENCH WORKLOAD [--json] [--check].

Times 10,000 poses of the workload into one NumPy array, beside Python streams of as many bytes that
do nothing with them. PEGBAR_BENCH serves both the API and the calls that do nothing.
"""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial

import grpc
import numpy as np
from command import main, summarize
from google.protobuf.wrappers_pb2 import Int64Value
from workload_file import PROPERTIES, Workload

import pegbar
from pegbar.poses import encode_query, encode_times
from pegbar.v1.evaluation_service_pb2 import StreamPosesRequest

POSES = 10_000
KNOWN_FRAME, KNOWN_JOINT, KNOWN_POSITION = 100.375, 30, (-0.67036, 0.13487, 1.37450)
# The stream that does nothing is cut into each of these counts of messages, and the fastest counts.
MESSAGE_COUNTS = (10, 25, 50, 125, 500)


@contextmanager
def serving(program):
    """Gives the address. The server ends with its input."""
    with tempfile.TemporaryDirectory() as folder:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([program, "--serve", folder], **pipes) as server:
            yield f"127.0.0.1:{int(server.stdout.readline())}"


def add_workload(client, file):
    """Its lowest dense layer, as the Animation "dense". Returns the last frame."""
    workload = Workload(file)
    with client.edit() as edit:
        bones = [pegbar.Joint(f"joint{i}", parent) for i, parent in enumerate(workload.parents)]
        edit.create_animation("dense")
        edit.create_slot("dense", skeleton=edit.create_skeleton("humanoid", bones))
        edit.create_layer("dense", "Base")
        for joint, bone in enumerate(bones):
            for name, channels in PROPERTIES.items():
                path = pegbar.joint_path(bone.name, name)
                edit.set_samples("dense", path, 0, workload.dense[:, joint, channels])
    return len(workload.dense) - 1


def check(client, poses):
    """Raises unless a known pose is right, and the array holds what single calls give."""
    known = client.evaluate("dense", KNOWN_FRAME).values[0, KNOWN_JOINT, :, 3]
    np.testing.assert_allclose(known, KNOWN_POSITION, atol=1e-4)
    np.testing.assert_equal(poses.values.shape, (POSES, len(poses.targets), 3, 4))
    some = client.evaluate("dense", poses.frames[::99])
    np.testing.assert_allclose(poses.values[::99], some.values, atol=1e-6)


def drain(start, request, at_least):
    """Reads a stream, and parses nothing."""
    received = sum(map(len, start(request)))
    if received < at_least:
        raise RuntimeError(f"a stream had {received} bytes, not {at_least}")


def ping(reply_bytes):
    """A Ping of floor.proto, which like this message is one int64."""
    return Int64Value(value=reply_bytes).SerializeToString()


def milliseconds(operation):
    start = time.perf_counter()
    operation()
    return (time.perf_counter() - start) * 1000


def compare(ours, baseline, name, rounds):
    """Each runs in turn, after a warm-up. The ratio is of speeds."""
    times = [(milliseconds(ours), milliseconds(baseline)) for _ in range(rounds + 1)][1:]
    return summarize(times, name, "ms")


def measure(client, channel, workload, rounds):
    last = add_workload(client, workload)
    frames = pegbar.Range(0, last, last / (POSES - 1))
    ours = partial(client.evaluate, "dense", frames)
    poses = ours()
    check(client, poses)
    size = poses.values.nbytes + poses.frames.nbytes
    del poses

    rally = channel.stream_stream("/pegbar.bench.Floor/Rally")
    floors = [
        partial(drain, lambda pings: rally(iter(pings)), [ping(-(-size // count))] * count, size)
        for count in MESSAGE_COUNTS
    ]
    floor = min(floors, key=lambda each: min(milliseconds(each) for _ in range(min(rounds, 5))))

    query = encode_query("dense", "world_matrices", (), "", (), ())
    request = StreamPosesRequest(query=query, times=encode_times(frames, None))
    stream_poses = channel.unary_stream("/pegbar.v1.EvaluationService/StreamPoses")
    unread = partial(drain, stream_poses, request.SerializeToString(), size)
    return {
        "python_range/same_bytes": compare(
            ours, floor, "a stream of as many bytes that does nothing", rounds
        ),
        "python_range/unread_poses": compare(ours, unread, "the same poses, left unread", rounds),
    }


def benchmark(program, workload, rounds):
    with (
        serving(program) as address,
        pegbar.Client(address, "bench", token="", ca_file="", library="main") as client,
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        return measure(client, channel, workload, rounds)


if __name__ == "__main__":
    main(benchmark)
