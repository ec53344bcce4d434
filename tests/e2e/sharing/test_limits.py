"""One caller cannot take the server from the others, and work stops when it is not wanted."""

import itertools
import time
from pathlib import Path

import grpc
import pytest

from harness import PATIENCE
from sharing.api import Api, animation, batch, floats, key, query, reason_of, refused

# Either would outlast a test's patience, were it not cancelled.
ENDLESS = "times { range { start: 0 end: 9e7 step: 1 } }"
BAKES = [
    f"bake {{ animation: 'shot' to_animation: 'b{i}' sampling {{ tolerance: 0.1 }} }}"
    for i in range(1000)
]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def succeeds(call):
    try:
        call()
    except grpc.RpcError as error:
        if reason_of(error) != "BUSY":
            raise
        return False
    return True


def test_a_user_at_the_limit_of_streams_or_calls_leaves_the_others_served(serve):
    server = serve("small", "--max-streams", 3, "--max-calls", 2)
    runaway, artist = Api(server.address, "script"), Api(server.address, "artist")
    artist.commit(*animation(), key("hand", [0, 9], [0, 9]))
    streams = [runaway.watch() for _ in range(3)]
    with refused("BUSY", '"script" has 3 streams'):
        next(runaway("StreamGhosts", f"query {{ pose {{ {query('hand')} }} }}"))
    calls = [runaway("StreamPoses", f"query {{ {query('hand')} }} {ENDLESS}") for _ in range(2)]
    for call in calls:
        next(call)
    with refused("BUSY", '"script" has 2 calls'):
        runaway.commit(key("hand", 0, 1))
    assert artist.watch().first.revision + 1 == artist.commit(key("hand", 0, 2))
    assert artist.value("hand") == 2
    streams[0].cancel()
    calls[0].cancel()
    eventually(lambda: succeeds(runaway.watch))
    eventually(lambda: succeeds(runaway.head))


def test_a_users_large_calls_wait_for_each_other_while_small_ones_pass(serve):
    server = serve("small", "--user-memory", 1)
    ana, ben = Api(server.address, "ana"), Api(server.address, "ben")
    ana.commit(*animation())
    frames = list(range(5000))
    read = f"read {{ draft {{ {key('hand', frames, frames)} }} }}"
    hog = ana("StreamPoses", f"query {{ {query('hand')} }} {ENDLESS} {read}")
    next(hog)
    with refused("DEADLINE_EXCEEDED"):
        ana("ListLibraries", read, timeout=0.3)
    waiting = ana.start("ListLibraries", read)
    assert (ana.head(), ben.value("hand", 7, rest=read)) == (1, 7)
    assert not waiting.done()
    hog.cancel()
    assert waiting.result().revision == 1


@pytest.mark.parametrize("call", ["Commit", "ListLibraries"])
def test_a_deadline_stops_the_work_and_commits_nothing(serve, call):
    server = serve("small", "--max-calls", 1)
    ana = Api(server.address, "ana")
    ana.commit(*animation(), key("hand", [0, 9e5], [0, 9]))
    draft = "read {" + "".join(f"draft {{ {bake} }}" for bake in BAKES) + "}"
    with refused("DEADLINE_EXCEEDED"):
        ana(call, batch(*BAKES) if call == "Commit" else draft, timeout=0.5)
    eventually(lambda: succeeds(ana.head))
    assert ana.commit(key("hand", 0, 1)) == 2


def test_one_users_busy_streams_do_not_hold_up_anothers(ana, ben):
    ana.commit(key("hand", [0, 9e5], [0, 9]))
    query_text = f"query {{ pose {{ {query('hand')} }} }}"
    hogs = [ana("StreamGhosts", f"{query_text} draft {{ {batch(*BAKES)} }}") for _ in range(40)]
    stream = ben("Watch", timeout=PATIENCE / 2)
    next(stream)
    head = ben.commit(key("jaw", 0, 1))
    assert next(m for m in stream if m.HasField("entry")).revision == head
    assert not any(hog.done() for hog in hogs)
    for hog in hogs:
        hog.cancel()


def test_a_clean_shutdown_answers_the_commits_under_way_and_ends_streams(server, ana):
    stream = ana.watch()
    calls = [ana.start("Commit", batch(key("hand", frame, 1))) for frame in range(100)]
    next_of_them = next(message for message in stream if message.HasField("entry"))
    server.stop()
    with refused("UNAVAILABLE"):
        list(stream)
    answered = {frame for frame, call in enumerate(calls) if call.code() == grpc.StatusCode.OK}
    server.start()
    assert len(answered) >= next_of_them.revision - 1
    assert set(Api(server.address).keys("hand")) == answered


def test_idle_streams_hold_no_threads(server, ana):
    ana.commit(key("hand", 0, 1))
    callers = [Api(server.address, f"artist{i}") for i in range(4)]
    streams = [caller.watch() for caller, _ in itertools.product(callers, range(125))]
    assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < 50
    head = ana.commit(key("hand", 0, 2))
    for stream in streams:
        assert next(m for m in stream if m.HasField("entry")).revision == head


def test_a_long_reply_comes_in_messages_within_the_default_limit(ana):
    """Case 45."""
    joints = "".join(f"joints {{ name: 'j{i}' }}" for i in range(80))
    ana.commit(
        f"create_data_block {{ data_block {{ name: 'figure' skeleton {{ {joints} }} }} }}",
        "update_slot { animation: 'shot' values { skeleton { data_block: 'figure' } } "
        "update_mask { paths: 'skeleton' } }",
    )
    request = (
        "query { subject: 'shot' format: POSE_FORMAT_LOCAL_TRANSFORMS } "
        "times { range { start: 1 end: 7200 step: 1 } }"
    )
    messages = list(ana("StreamPoses", request))
    assert sum(4 * len(floats(message.poses)) for message in messages) == 23_040_000
    assert max(len(message.poses.frames) for message in messages) <= 1310
    with refused("REPLY_TOO_LARGE", "StreamPoses"):
        ana("Evaluate", request)
