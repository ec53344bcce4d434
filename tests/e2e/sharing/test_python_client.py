"""Watching, history, drags, locks, presence and tokens, through the Python client."""

import queue
import threading
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

import pegbar
from harness import PATIENCE
from pegbar import Grant
from sharing.slide import X, create_slide, set_x, until, x_at, xs


@pytest.fixture
def ana(server):
    with pegbar.Client(server.address, "ana", timeout=PATIENCE) as client:
        create_slide(client)
        yield client


@pytest.fixture
def ben(server, ana):
    with pegbar.Client(server.address, "ben", timeout=PATIENCE) as client:
        yield client


def test_a_watch_gives_typed_changes(ana, ben):
    with ana.watch(after_revision=0) as watch:
        created = {change.part: change for change in watch.next(PATIENCE).changes}
        assert {part: type(change.value) for part, change in created.items()} == {
            "settings": pegbar.DataBlock,
            "slot": pegbar.Slot,
            "layer": pegbar.Layer,
            "strip": pegbar.Strip,
            "channel": pegbar.Channel,
        }
        assert {change.kind for change in created.values()} == {"created"}
        assert watch.next(0) is None

        revision = set_x(ben, 50, 7, "Dip")
        commit = watch.next(PATIENCE)
        assert (commit.revision, watch.revision) == (revision, revision)
        assert (commit.entry.author, commit.entry.message) == ("ben", "Dip")
        ((patch,),) = [change.key_patches for change in commit.changes]
        stored = ana.get_keys("slide", X, range=patch.range)
        assert 50 in patch.keys.frames
        np.testing.assert_array_equal(patch.keys.values, stored.values)
        np.testing.assert_array_equal(patch.keys.left_handles, stored.left_handles)

        ben.undo()
        commit = watch.next(PATIENCE)
        assert (commit.entry.kind, commit.entry.reverted_revision) == ("undo", revision)
        assert all(50 not in patch.keys.frames for patch in commit.changes[0].key_patches)


def test_a_watch_decodes_every_other_part(ana):
    with ana.watch() as watch:
        with ana.edit() as edit:
            edit.create_library("heroes")
            edit.create_channel_set("slide", "all", "location")
            edit.create_named_range("slide", "start", (0, 10))
            edit.create_event("slide", "step", 5)
            edit.set_keys("slide", '["mood"]', [0, 5], ["glad", None])
            edit.publish("slide")
            edit.create_animation("spare")
        with ana.edit() as edit:
            edit.delete_data_block("spare")
        changes = [*watch.next(PATIENCE).changes, *watch.next(PATIENCE).changes]
    parts = {"library", "channel_set", "named_range", "event", "version", "trash_item"}
    assert {change.part for change in changes} >= parts
    (mood,) = [change for change in changes if change.part == "channel"]
    assert mood.key_patches[0].keys.values.tolist() == [["glad"], [None]]


def test_progress_marks_pass_over_what_is_not_watched(ana):
    with ana.watch("slide", progress_seconds=0.05) as watch:
        revision = create_slide(ana, "other")
        mark = until(watch, lambda update: update.revision == revision)
        assert mark == pegbar.ProgressMark(revision, revision)
        assert watch.data_blocks == (ana.get_data_block("slide").id,)


def test_a_watch_that_cannot_start_raises_at_once(ana):
    with pytest.raises(pegbar.NotFoundError):
        ana.watch("absent")
    with pytest.raises(pegbar.RevisionUnavailableError):
        ana.watch(after_revision=1, history_id="another")


def test_a_watch_that_falls_behind_says_where_to_go_on(ana):
    for x in range(4):
        set_x(ana, 1, x)
    with ana.watch(after_revision=1, max_lag=2) as watch, pytest.raises(pegbar.FellBehindError):
        watch.next(PATIENCE)
    assert watch.revision == 1


def test_closing_a_watch_wakes_its_reader(ana):
    watch = ana.watch()
    rest = []
    reader = threading.Thread(target=lambda: rest.append(list(watch)), daemon=True)
    reader.start()
    watch.close()
    reader.join(PATIENCE)
    assert rest == [[]]


def test_history_and_blame_go_through_their_pages(ana, ben):
    set_x(ben, 10, 1, "Ten")
    set_x(ana, 20, 2, "Twenty")
    assert [entry.revision for entry in ana.list_history("slide", page_size=1)] == [3, 2, 1]
    assert [entry.message for entry in ana.list_history(author="ben")] == ["Ten"]
    assert [entry.revision for entry in ana.at(2).list_history()] == [2, 1]
    blame = ana.blame_keys("slide", X, page_size=1)
    assert (blame.frames.tolist(), blame.revisions.tolist()) == ([0, 10, 20, 100], [1, 2, 3, 1])
    assert blame.entries[2].author == "ben"


def test_a_skip_gets_past_an_undo_that_is_refused(ana, ben):
    assert ben.get_undo_state() == pegbar.UndoState(1, None, None)
    set_x(ben, 10, 1, "First")
    blocked = set_x(ben, 20, 2, "Second")
    set_x(ana, 20, 3)
    with pytest.raises(pegbar.ConflictError, match="ana"):
        ben.undo()
    assert ben.undo(skip=True).undone_revision == blocked
    assert ben.get_undo_state().undo.message == ben.undo().message == "First"
    assert ben.get_undo_state().redo.message == "First"
    assert ana.get_keys("slide", X).values.ravel().tolist() == [0, 3, 100]


def test_restoring_and_pruning(ana):
    set_x(ana, 10, 1)
    with ana.edit() as edit:
        with pytest.raises(pegbar.InvalidValueError, match="empty"):
            edit.restore_revision(1, [])
        edit.restore_revision(1, "slide")
    assert x_at(ana, 10) == 10
    assert ana.prune_history(from_revision=3, dry_run=True).oldest_revision == 3
    assert x_at(ana.at(2), 10) == 1
    ana.prune_history(from_time=datetime.now() + timedelta(minutes=1))
    assert ana.oldest_revision() == 3
    with pytest.raises(pegbar.RevisionUnavailableError):
        x_at(ana.at(2), 10)


def test_every_evaluating_call_takes_a_draft(ana):
    draft = ana.edit()
    draft.set_keys("slide", X, 24, -1)
    reader = ana.at(draft=draft)
    assert x_at(reader, 24) == -1
    assert xs(next(reader.stream_poses("slide", 24))) == [-1]
    assert xs(reader.ghosts("slide", 25, before=1, after=0)) == [-1]
    assert xs(reader.evaluate_playback([pegbar.Cue("slide")], [1])) == [-1]
    with ana.stream_ghosts("slide", 25, before=1, after=0, draft=draft) as ghosts:
        assert xs(ghosts.next(PATIENCE)) == [-1]
        ghosts.preview(None)
        assert xs(ghosts.next(PATIENCE)) == [24]
    with ana.stream_playback("slide", "slide", draft=draft) as playback:
        assert xs(playback.pose_at(1)) == [-1]
        playback.preview(None)
        assert xs(playback.pose_at(1)) == [24]
    assert ana.revision() == 1


def test_a_drag_shows_each_step_and_ends_as_one_commit(ana, ben):
    ghosts, presence = ana.stream_ghosts("slide", 11, before=1, after=0), ana.presence("slide")
    with ghosts, presence, ben.watch(with_team=True) as watch:
        with ana.drag("Lift", show=[ghosts, presence]) as drag:
            for x in (1, 2, 3):
                with drag.step() as edit:
                    layer = edit.create_layer("slide", "Lift", mix_mode="add")
                    edit.set_keys("slide", X, 10, x, layer=layer)
                assert x_at(drag.preview, 10) == 10 + x
                until(ghosts, lambda shown, x=x: xs(shown) == [10 + x])
                until(watch, lambda t, x=x: x_at(ben.at(draft=t.presences[0].draft), 10) == 10 + x)
            assert (ben.revision(), x_at(ben, 10)) == (1, 10)
        assert (drag.result.revision, drag.result.results[0].id) == (2, layer)
        assert xs(until(ghosts, lambda shown: shown.revision == 2)) == [13]
        until(watch, lambda t: isinstance(t, pegbar.Team) and t.presences[0].draft is None)
    assert (ana.undo().message, x_at(ben, 10)) == ("Lift", 10)


def test_a_drag_that_is_given_up_changes_nothing(ana):
    def drag_and(end):
        with ana.drag() as drag:
            with drag.step() as edit:
                edit.set_keys("slide", X, 10, 1)
            end(drag)
        return drag

    with pytest.raises(ZeroDivisionError):
        drag_and(lambda drag: 1 / 0)
    cancelled = drag_and(pegbar.Drag.cancel)
    with pytest.raises(pegbar.InvalidValueError, match="cancelled"):
        cancelled.commit()
    with ana.drag():
        pass
    assert (ana.revision(), x_at(cancelled.preview, 10)) == (1, 10)


def test_a_draft_that_cannot_be_applied_ends_a_stream(ana):
    good, bad = ana.edit(), ana.edit()
    good.set_keys("slide", X, 1, 1)
    bad.delete_layer("slide", "Absent")
    with ana.stream_ghosts("slide", 10, draft=good) as ghosts:
        ghosts.preview(bad)
        with pytest.raises(pegbar.NotFoundError, match="Absent"):
            until(ghosts, lambda _: False)


def test_a_held_lock_is_renewed_and_then_released(ana, ben):
    with ana.lock("slide", layer="Base", note="Mine", seconds=6) as held:
        first = held.lock
        with pytest.raises(pegbar.LockedError, match="Mine"):
            set_x(ben, 1, 1)
        with ben.watch(with_team=True) as watch:
            renewed = until(watch, lambda team: team.locks[0].expire_time > first.expire_time)
        assert (renewed.locks[0].id, held.revision, held.lost) == (first.id, 1, False)
    assert ben.get_team().locks == ()
    assert ana.release_lock(first) is None


def test_a_broken_lock_tells_its_holder(ana, ben):
    losses = queue.SimpleQueue()
    held = ana.lock("slide", seconds=3, on_lost=losses.put)
    with pytest.raises(pegbar.LockedError):
        ben.release_lock(held.lock)
    assert ben.release_lock(held.lock, force=True).user == "ana"
    assert "slide" in str(losses.get(timeout=PATIENCE))
    assert held.lost
    with pytest.raises(pegbar.LockLostError), held:
        pass
    assert losses.empty()


def test_the_end_of_a_block_finds_a_loss_that_no_renewal_has(ana, ben):
    with pytest.raises(pegbar.LockLostError), ana.lock("slide", seconds=3000) as held:
        ben.release_lock(held.lock, force=True)


def test_a_presence_follows_its_data_block_until_it_is_closed(ana, ben):
    with ana.presence("slide", program="Test", playhead=0, selection="hand") as presence:
        (shown,) = ben.get_team("slide").presences
        assert (shown.id, shown.user, shown.program) == (presence.id, "ana", "Test")
        assert (shown.playhead, shown.selection, shown.draft) == (0, ("hand",), None)
        with ben.edit() as edit:
            edit.update_data_block("slide", name="glide")
        with ben.watch(with_team=True) as watch:
            for frame in range(100):
                presence.update(playhead=frame, selection=())
            (shown,) = until(watch, lambda team: team.presences[0].playhead == 99).presences
        assert (shown.data_block.name, shown.selection, presence.error) == ("glide", (), None)
    assert ben.get_team().presences == ()


def test_tokens_name_the_caller_and_end_their_streams(server, ana, monkeypatch):
    admin = ana.create_token("root", Grant("admin"))
    with pytest.raises(pegbar.UnauthenticatedError):
        ana.revision()
    monkeypatch.setenv("PEGBAR_TOKEN", f"{admin.secret}\n")
    expiry = datetime.now(timezone.utc) + timedelta(days=1)
    with pegbar.Client(server.address) as root:
        new = root.create_token("cleo", [Grant("reader", "main")], note="Desk", expire_time=expiry)
        assert list(root.list_tokens(page_size=1)) == [admin.token, new.token]
        assert new.token.expire_time == expiry
        with pegbar.Client(server.address, "root", token=new.secret) as cleo, cleo.watch() as watch:
            caller = pegbar.Caller(
                "cleo", (Grant("reader", "main"),), new.token.id, pegbar.__version__
            )
            assert cleo.whoami() == cleo.in_library("other").whoami() == caller
            with pytest.raises(pegbar.PermissionDeniedError):
                set_x(cleo, 1, 1)
            assert root.revoke_token(new.token.id).revoke_time
            with pytest.raises(pegbar.UnauthenticatedError) as refusal:
                watch.next(PATIENCE)
            assert new.secret not in repr([new, vars(cleo), vars(watch), refusal.value])


def test_a_malformed_token_is_refused_without_being_shown(server):
    with pytest.raises(pegbar.InvalidValueError) as refusal:
        pegbar.Client(server.address, token="first\nsecond")
    assert "second" not in str(refusal.value)
