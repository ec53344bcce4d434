"""Conflicts, undo among several authors, and reading and restoring the past."""

from sharing.api import (
    ONE_BEFORE,
    Api,
    address,
    animation,
    batch,
    floats,
    key,
    layer,
    library,
    link,
    query,
    refused,
)


def test_different_keys_never_conflict_and_the_same_one_says_who_what_and_when(ana, ben):
    base = f"base_revision: {ana.commit(key('hand', [0, 1, 2], [0, 0, 0]))}"
    ana.commit(key("hand", 1, 5), rest=base)
    ben.commit(key("hand", 2, 6), key("hand", 1.5, 6), key("jaw", 1, 6), rest=base)
    with refused("CONFLICT", '"ana"', "key at frame 1", "hand", '"shot"', "at revision 3"):
        ben.commit(key("hand", 1, 7), rest=base)
    assert ana.keys("hand") == {0: 0, 1: 5, 1.5: 6, 2: 6}


def test_the_same_setting_or_structure_conflicts(ana, ben):
    def update(field, value):
        mask = f"update_mask {{ paths: '{field}' }}"
        values = f"values {{ {field}: {value} }}"
        return f"update_layer {{ animation: 'shot' layer: 'Top' {values} {mask} }}"

    base = f"base_revision: {ana.commit(layer('Top'))}"
    ana.commit(update("influence", 0.5), rest=base)
    ben.commit(update("mute", "true"), rest=base)
    with refused("CONFLICT", '"ana"', 'influence of layer "Top"'):
        ben.commit(update("influence", 0.25), rest=base)
    base = f"base_revision: {ben.head()}"
    ana.commit(key("hand", 0, 1, layer="Top"))
    with refused("CONFLICT", '"ana"', "hand"):
        ben.commit("delete_layer { animation: 'shot' layer: 'Top' }", rest=base)


def test_undo_takes_back_only_its_authors_work(ana, ben):
    ana.commit(key("hand", 0, 1), key("jaw", 0, 0))
    ana.commit(key("hand", 0, 2))
    ben.commit(key("jaw", 0, 5))
    ana("Undo")
    assert (ana.value("hand"), ana.value("jaw")) == (1, 5)
    ana("Redo")
    ben.commit(key("hand", 0, 3))
    with refused("CONFLICT", '"ben" changed the key at frame 0', "at revision 7"):
        ana("Undo")
    assert ana.value("hand") == 3


def test_redo_is_refused_once_another_has_changed_the_same_key(ana, ben):
    ana.commit(key("hand", 0, 1))
    ana.commit(key("hand", 0, 2))
    ana("Undo")
    ben.commit(key("hand", 0, 3))
    with refused("CONFLICT", "cannot be redone", '"ben"'):
        ana("Redo")


def test_a_step_that_cannot_be_undone_can_be_skipped(ana, ben):
    ana.commit(key("jaw", 0, 1), rest="message: 'Jaw'")
    blocked = ana.commit(key("hand", 0, 2), rest="message: 'Hand'")
    ben.commit(key("hand", 0, 3))
    assert ana("GetUndoState").undo.message == "Hand"
    assert ana("Undo", "skip: true").undone_revision == blocked
    state = ana("GetUndoState")
    assert (state.undo.message, state.HasField("redo")) == ("Jaw", False)
    ana("Undo")
    assert (ana.keys("jaw"), ana.keys("hand")) == ({}, {0: 3})


def test_a_retry_applies_once_across_a_crash(server, ana):
    request = batch(key("hand", 0, 1), rest="request_id: 'save'")
    first = ana("Commit", request)
    undone = ana("Undo", "request_id: 'undo'")
    server.kill()
    server.start()
    again = Api(server.address, "ana")
    assert (again("Commit", request), again("Undo", "request_id: 'undo'")) == (first, undone)
    assert again.head() == undone.revision


def test_history_has_authors_and_messages_by_data_block_library_and_author(ana, ben):
    ben.commit(library("props"), *animation("cup"), rest="library: 'props' message: 'Cup'")
    ben.commit(key("hand", 0, 1), rest="message: 'Wave \\n <b>'")
    ben("Undo")

    def revisions(request):
        found, token = [], ""
        while True:
            page = ana("ListHistory", f"{request} page_size: 1 page_token: '{token}'")
            found += [entry.revision for entry in page.entries]
            token = page.next_page_token
            if not token:
                return found

    assert revisions("") == revisions("data_block: 'shot'") == [4, 3, 1]
    assert revisions("all_libraries: true author: 'ben'") == [4, 3, 2]
    assert revisions("read { library: 'props' }") == [2]
    assert revisions("read { revision: 3 }") == [3, 1]
    undo = ana("ListHistory").entries[0]
    assert (undo.author, undo.message, undo.reverted_revision) == ("ben", "Wave \n <b>", 3)
    assert [each.data_block.name for each in undo.data_blocks] == ["shot"]
    ana.commit("delete_data_block { data_block: 'shot' }")
    assert revisions("data_block: 'shot'") == [5, 4, 3, 1]


def test_blame_names_who_last_changed_each_key_and_not_who_moved_its_handles(ana, ben):
    def curve(frames, values):
        return f"set_keys {{ {address('hand')} keys {{ frames: {frames} values: {values} }} }}"

    frames = list(range(400))
    ana.commit(curve(frames, frames))
    ben.commit(curve(2, 50))
    # Its footprint is the whole range, but it changes one key.
    ana.commit(curve(frames, [{2: 50, 4: 9}.get(frame, frame) for frame in frames]))
    ben.commit(key("jaw", 0, 1))
    blame = ana("BlameKeys", f"{address('hand')} range {{ start: 1 end: 5 }}")
    assert (list(blame.frames), list(blame.revisions)) == ([1, 2, 3, 4, 5], [2, 3, 2, 4, 2])
    assert [(each.revision, each.author) for each in blame.entries] == [
        (4, "ana"),
        (3, "ben"),
        (2, "ana"),
    ]


def test_restoring_a_revision_keeps_versions_and_is_one_undo_step(ana, ben):
    then = ana.commit(key("hand", 0, 1))
    ben.commit(key("hand", 0, 2), key("jaw", 0, 2), "publish { data_block: 'shot' }")
    assert ana.value("hand", rest=f"read {{ revision: {then} }}") == 1
    ana.commit(f"restore_revision {{ revision: {then} data_blocks: 'shot' }}")
    assert (ana.keys("hand"), ana.keys("jaw")) == ({0: 1}, {})
    assert len(ana("ListVersions", "data_block: 'shot'").versions) == 1
    ana("Undo")
    assert (ana.keys("hand"), ana.keys("jaw")) == ({0: 2}, {0: 2})
    with refused("NOT_FOUND", "does not exist at revision 0"):
        ana.commit("restore_revision { revision: 0 data_blocks: 'shot' }")
    with refused("REVISION_UNAVAILABLE", "99"):
        ana.commit("restore_revision { revision: 99 }")


def test_restoring_a_library_brings_back_the_deleted_and_trashes_the_new(ana):
    then = ana.commit(*animation("clip"), key("hand", [0, 9], [4, 4], "clip"), link("clip"))
    ana.commit("delete_data_block { data_block: 'clip' unlink: true }", "empty_trash {}")
    ana.commit(*animation("later"))
    ana.commit(f"restore_revision {{ revision: {then} }}")
    assert [block.name for block in ana("ListDataBlocks").data_blocks] == ["clip", "shot"]
    assert [item.data_block.name for item in ana("ListTrash").items] == ["later"]
    assert ana.value("hand") == 4


def test_a_drag_previews_on_every_evaluating_call_and_ends_as_one_commit(ana, ben):
    head = ana.commit(key("hand", [0, 9], [0, 0]))
    ghosts = ana("StreamGhosts", f"query {{ pose {{ {query('hand')} }} playhead: 1 {ONE_BEFORE} }}")
    cue = "{ animation: 'shot' }"
    playback = ana("StreamPlayback", f"query {{ {query('hand')} }} cue {cue} time: 0")
    assert floats(next(ghosts).set) == floats(next(playback).pose) == [0]
    for value in range(1, 61):
        ghosts.send(f"draft {{ {batch(key('hand', 0, value))} }}")
        playback.send(f"draft {{ {batch(key('hand', 0, value))} }} time: 0")
        assert floats(next(ghosts).set) == floats(next(playback).pose) == [value]
    read = f"query {{ {query('hand')} }} read {{ draft {{ {key('hand', 0, 60)} }} }}"
    assert floats(ana("EvaluatePlayback", f"{read} cues {cue} times: 0").poses) == [60]
    assert floats(list(ana("StreamPoses", read + "times { list { values: 0 } }"))[-1].poses) == [60]
    assert (ben.head(), ben.value("hand")) == (head, 0)
    ghosts.send("draft {}")
    assert floats(next(ghosts).set) == [0]
    assert ana.commit(key("hand", 0, 60)) == head + 1
    assert floats(next(ghosts).set) == [60]
    ana("Undo")
    assert ana.value("hand") == 0


def test_a_draft_that_names_its_commit_shows_once_before_and_after_it(ana):
    ana.commit(key("hand", [0, 10], [0, 10]))
    nudge = batch("move_keys { channels { animation: 'shot' } offset: -2 }", rest="request_id: 'r'")
    pose = f"{{ {query('hand')} }}"
    ghosts = ana(
        "StreamGhosts", f"query {{ pose {pose} playhead: 1 {ONE_BEFORE} }} draft {{ {nudge} }}"
    )
    cue = "cue { animation: 'shot' source_range { start: 0 end: 5 } }"
    playback = ana("StreamPlayback", f"query {pose} {cue} time: 0 draft {{ {nudge} }}")
    assert floats(next(ghosts).set) == floats(next(playback).pose) == [2]
    head = ana("Commit", nudge).revision
    ghosts.send("playhead: 1")
    playback.send("time: 0")
    shown, played = next(ghosts), next(playback)
    assert [ghost.HasField("same_as") for ghost in shown.set.ghosts] == [True]
    assert floats(played.pose) == [2]
    assert shown.revision == played.revision == head


def test_pruning_keeps_what_is_pinned_published_or_in_the_trash(server, ana):
    def plays(value):
        return ana.commit(key("hand", [0, 9], [value, value], "clip"))

    ana.commit(*animation("clip"), *animation("approved"), *animation("gone"))
    pinned = plays(1)
    ana.commit(link("clip", when=f"revision: {pinned}"))
    plays(2)
    ana.commit("publish { data_block: 'clip' }", link("clip", "approved", "version: 1"))
    ana.commit(link("clip", "gone", f"revision: {plays(3)}"))
    ana.commit("delete_data_block { data_block: 'gone' }")
    lost = plays(4)
    request = batch(key("hand", [0, 9], [5, 5], "clip"), rest="request_id: 'r'")
    head = ana("Commit", request).revision
    pruned = ana("PruneHistory", f"from_revision: {head}")
    assert (pruned.oldest_revision, pruned.kept_revision_count) == (head, 2)
    assert pruned.chunk_count > 0
    server.stop()
    server.start()
    ana = Api(server.address, "ana")
    assert ana("Commit", request).revision == head
    ana.commit("restore_data_blocks { data_blocks: 'gone' }")
    values = [ana.value("hand", animation=name) for name in ("shot", "approved", "gone", "clip")]
    assert values == [1, 2, 3, 5]
    with refused("REVISION_UNAVAILABLE", f"revision {lost} has been pruned", f"revision {head}"):
        ana.value("hand", rest=f"read {{ revision: {lost} }}")
    with refused("REVISION_UNAVAILABLE", "pruned"):
        ana.commit(link("clip", when=f"revision: {lost}"))
    with refused("REVISION_UNAVAILABLE", "pruned"):
        ana.watch(f"after_revision: {lost}")
    assert len(ana("ListHistory").entries) == head + 1
