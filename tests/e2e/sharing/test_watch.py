"""Watches: what they send, to whom, and how they keep up."""

import pytest

from pegbar.v1 import history_pb2
from sharing.api import Api, animation, key, library, link, next_commit, refused, request_of


def revisions(stream, through):
    """Those of the commits that it sends until it has got that far."""
    found = []
    for message in stream:
        if message.HasField("entry"):
            found.append(message.entry.revision)
        if message.revision >= through:
            break
    return found


def test_a_watcher_gets_the_key_and_evaluates_it(ana, ben):
    """Case 43."""
    stream = ben.watch()
    ana.commit(key("hand", 10, 5), rest="message: 'Wave'")
    message = next_commit(stream)
    assert message.revision == message.entry.revision == stream.first.revision + 1
    assert (message.entry.author, message.entry.message) == ("ana", "Wave")
    (patch,) = message.changes[0].key_patches
    assert (list(patch.keys.frames), list(patch.keys.values)) == ([10], [5])
    assert ben.value("hand", 10, rest=f"read {{ min_revision: {message.revision} }}") == 5


def test_a_data_block_is_watched_with_what_it_depends_on_at_each_revision(ana):
    ana.commit(*animation("clip"), *animation("other"))
    ana.commit(key("hand", [0, 9], [1, 1], "clip"))
    linked = ana.commit(link("clip"))
    followed = ana.commit(key("hand", 0, 2, "clip"))
    ana.commit(key("hand", 0, 2, "other"))
    unlinked = ana.commit("unlink { data_block: 'clip' }")
    head = ana.commit(key("hand", 0, 3, "clip"))
    request = "after_revision: 1 data_blocks: 'shot' progress_seconds: 0.05"
    assert revisions(ana.watch(request), head) == [linked, followed, unlinked]
    assert revisions(ana.watch(request + " without_dependencies: true"), head) == [linked, unlinked]


def test_a_move_is_a_deletion_for_one_library_and_a_creation_for_the_other(ana):
    ana.commit(library("props"), key("hand", 0, 1))
    main, props = (ana.watch(f"libraries: '{name}'") for name in ("main", "props"))
    ana.commit("move_data_blocks { data_blocks: 'shot' library: 'props' }")
    assert [each.kind for each in next_commit(main).changes] == [history_pb2.CHANGE_KIND_DELETED]
    parts = [each.WhichOneof("part") for each in next_commit(props).changes]
    assert parts == ["settings", "slot", "layer", "strip", "channel"]


def test_an_idle_watch_marks_its_progress_past_commits_that_it_leaves_out(ana):
    stream = ana.watch("data_blocks: 'shot' progress_seconds: 0.05")
    head = ana.commit(*animation("other"))
    assert revisions(stream, head) == []


def test_a_large_commit_comes_in_parts_with_default_limits(ana):
    frames = list(range(3000))
    stream = ana.watch()
    head = ana.commit(*(key(f"c{i}", frames, frames) for i in range(120)))
    messages = [next_commit(stream)]
    while messages[-1].continued:
        messages.append(next(stream))
    assert [message.revision for message in messages] == [head - 1] * (len(messages) - 1) + [head]
    patches = [p for message in messages for c in message.changes for p in c.key_patches]
    assert sum(len(patch.keys.values) for patch in patches) == 120 * 3000
    assert sum(message.ByteSize() for message in messages) > 4 << 20


def test_a_watcher_that_does_not_read_holds_nobody_up_and_misses_nothing(server, ana, ben):
    stalled = Api(server.address, "stalled").watch()
    impatient = Api(server.address, "impatient").watch("max_lag: 20")
    prompt = ben.watch()
    frames = list(range(19_000))
    request = request_of("Commit", f"edits {{ {key('hand', frames, frames)} }}")
    values = request.edits[0].set_keys.keys.values
    # Far more than the network's buffers hold.
    for step in range(150):
        values[:] = [step] * len(frames)
        head = ana("Commit", request).revision
        assert next_commit(prompt).revision == head
    assert revisions(stalled, head) == list(range(2, head + 1))
    seen = []
    with refused("FELL_BEHIND"):
        seen.extend(message.revision for message in impatient)
    assert f"resume after revision {seen[-1]}," in impatient.details()
    resumed = ben.watch(f"after_revision: {seen[-1]} without_changes: true")
    assert revisions(resumed, head) == list(range(seen[-1] + 1, head + 1))


@pytest.mark.parametrize(
    ("request_text", "reason", "words"),
    [
        ("after_revision: 9", "REVISION_UNAVAILABLE", "revision 9"),
        ("after_revision: -1", "REVISION_UNAVAILABLE", "revision -1"),
        ("history_id: 'other'", "REVISION_UNAVAILABLE", "backup"),
        ("libraries: 'props'", "NOT_FOUND", "props"),
        ("data_blocks: 'walk'", "NOT_FOUND", "walk"),
        ("progress_seconds: nan", "INVALID_VALUE", "progress"),
        ("max_lag: -1", "INVALID_VALUE", "lag"),
    ],
)
def test_a_bad_watch_is_refused(ana, request_text, reason, words):
    with refused(reason, words):
        ana.watch(request_text)
