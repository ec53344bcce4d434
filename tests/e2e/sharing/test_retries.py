"""The Python client and the command, when replies are lost and the server restarts."""

import queue
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import pegbar
from harness import PATIENCE
from pegbar.grpc_transport import GrpcTransport
from sharing.relay import Relay
from sharing.slide import X, create_slide, set_x, until, x_at, xs


class Counting(GrpcTransport):
    """Keeps the timeout of each try of a unary call, and tells when a call has failed."""

    def __init__(self, address):
        super().__init__(address)
        self.timeouts = []
        self.failed = threading.Event()

    def call(self, method, request, metadata, timeout):
        self.timeouts.append(timeout)
        try:
            return super().call(method, request, metadata, timeout)
        except pegbar.PegbarError:
            self.failed.set()
            raise


@pytest.fixture
def direct(server):
    with pegbar.Client(server.address, "ana", retry_for=PATIENCE) as client:
        create_slide(client)
        yield client


@pytest.fixture
def relay(server, direct):
    with Relay(server) as running:
        yield running


@pytest.fixture
def relayed(relay):
    with pegbar.Client(relay.address, "ben", retry_for=PATIENCE) as client:
        yield client


def shift(client, request_id):
    """An edit that shows if it is applied twice."""
    edit = client.edit(request_id=request_id)
    edit.move_keys("slide", offset=1)
    return edit


def fill(client, channels, keys):
    values = np.random.default_rng(1).random(keys)
    with client.edit() as edit:
        for number in range(channels):
            edit.set_keys("slide", f'["p{number}"]', np.arange(keys), values + number)
    return edit.result.revision


def test_each_kind_of_change_applies_once_when_its_reply_is_lost(direct, relay, relayed, tmp_path):
    take, bundle = tmp_path / "take.bvh", tmp_path / "slide.pegbar"
    joint = "ROOT root { OFFSET 0 0 0 CHANNELS 1 Xposition }"
    take.write_text(f"HIERARCHY\n{joint}\nMOTION\nFrames: 2\nFrame Time: 0.04\n0\n1\n")
    direct.export_bundle(bundle, "slide")
    changes = [
        lambda id: shift(relayed, id).commit(),
        lambda id: relayed.undo(request_id=id),
        lambda id: relayed.redo(request_id=id),
        lambda id: relayed.import_files(take, request_id=id),
        lambda id: relayed.import_bundle(bundle, on_conflict="replace", request_id=id),
    ]
    for revision, change in enumerate(changes, 2):
        relay.lose_reply_to(f"request {revision}")
        assert change(f"request {revision}").revision == direct.revision() == revision
    assert relay.cuts == len(changes)


def test_a_commit_applies_once_when_the_server_dies_before_its_reply(server, relay, relayed):
    relay.lose_reply_to("once", then=lambda: (server.kill(), server.start()))
    assert shift(relayed, "once").commit().revision == relayed.revision() == 2
    assert (relay.cuts, x_at(relayed, 10)) == (1, 9)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_call_waits_for_a_server_that_is_away(server, end):
    transport = Counting(server.address)
    client = pegbar.Client(transport=transport, retry_for=PATIENCE)
    with ThreadPoolExecutor() as pool, client:
        create_slide(client)
        getattr(server, end)()
        commit = pool.submit(set_x, client.in_library("main"), 1, 1)
        assert transport.failed.wait(PATIENCE)
        server.start()
        assert commit.result(PATIENCE) == 2


def test_an_unknown_outcome_is_told_with_its_request_id(server, relay):
    with pegbar.Client(relay.address, retry_for=1) as client:
        edit = shift(client, "doubtful")
        relay.lose_reply_to("doubtful", then=server.kill)
        with pytest.raises(pegbar.UnreachableError, match=r"unknown whether.*doubtful") as failure:
            edit.commit()
        assert failure.value.request_id == "doubtful"
        with pytest.raises(pegbar.UnreachableError) as failure:
            shift(client, "never sent").commit()
        assert failure.value.request_id is None
        server.start()
    with pegbar.Client(server.address) as client:
        assert shift(client, "doubtful").commit().revision == client.revision() == 2


def test_retries_can_be_turned_off(direct, relay):
    with pegbar.Client(relay.address, retry_for=0) as client:
        relay.lose_reply_to("single")
        with pytest.raises(pegbar.UnreachableError, match="unknown whether"):
            shift(client, "single").commit()
    assert direct.revision() == 2


def test_a_server_that_was_never_reached_is_tried_once():
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        transport = Counting(f"127.0.0.1:{holder.getsockname()[1]}")
        client = pegbar.Client(transport=transport)
        with client, pytest.raises(pegbar.UnreachableError, match=r"^cannot reach"):
            shift(client, "first").commit()
    assert len(transport.timeouts) == 1


def test_all_tries_share_the_timeout(server):
    transport = Counting(server.address)
    with pegbar.Client(transport=transport, timeout=3, retry_for=float("inf")) as client:
        client.revision()
        server.kill()
        transport.timeouts.clear()
        with pytest.raises((pegbar.UnreachableError, pegbar.CancelledError)):
            client.revision()
    assert transport.timeouts == sorted(set(transport.timeouts), reverse=True)
    assert transport.timeouts[0] <= 3


def test_closing_ends_the_retries(server):
    transport = Counting(server.address)
    with ThreadPoolExecutor() as pool:
        with pegbar.Client(transport=transport, retry_for=2 * PATIENCE) as client:
            client.revision()
            server.kill()
            call = pool.submit(client.revision)
            assert transport.failed.wait(PATIENCE)
        assert isinstance(call.exception(PATIENCE), pegbar.CancelledError)


def test_a_token_is_not_made_twice(relay, relayed):
    admin = relayed.create_token("root", pegbar.Grant("admin"))
    with pegbar.Client(relay.address, token=admin.secret) as root:
        relay.lose_reply_to("cleo")
        with pytest.raises(pegbar.UnreachableError):
            root.create_token("cleo", pegbar.Grant("reader"))
    with pegbar.Client(relay.address, token=admin.secret) as root:
        assert [token.user for token in root.list_tokens()] == ["root", "cleo"]


def test_a_busy_server_is_tried_again(serve):
    server = serve("small", "--max-streams", 1)
    patient = pegbar.Client(server.address, "ana", retry_for=PATIENCE)
    hasty = pegbar.Client(server.address, "ana", retry_for=0)
    with ThreadPoolExecutor() as pool, patient, hasty:
        with hasty.watch():
            second = pool.submit(patient.watch)
            with pytest.raises(pegbar.BusyError):
                hasty.watch()
            assert not wait([second], 0.3).done
        second.result(PATIENCE).close()


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_watch_goes_on_across_restarts_and_a_rename(server, direct, end):
    with direct.watch("slide") as watch:
        with direct.edit() as edit:
            edit.update_data_block("slide", name="glide")
        expected = [edit.result.revision]
        create_slide(direct)
        for x in range(2):
            getattr(server, end)()
            server.start()
            set_x(direct, 1, x)
            expected.append(set_x(direct, 1, x, name="glide"))
            assert [watch.next(PATIENCE).revision for _ in expected] == expected
            expected = []


def test_a_commit_that_is_cut_off_comes_whole_and_once(direct, relay, relayed):
    large = fill(direct, 30, 2500)
    last = set_x(direct, 1, 1)
    relay.cut_after(1_000_000)
    with relayed.watch(after_revision=1) as watch:
        commits = [watch.next(PATIENCE), watch.next(PATIENCE)]
    assert (relay.cuts, [commit.revision for commit in commits]) == (1, [large, last])
    counts = [sum(len(p.keys) for p in change.key_patches) for change in commits[0].changes]
    assert counts == [2500] * 30


def test_a_watch_does_not_go_on_in_another_store(server, direct):
    with direct.watch(after_revision=0, libraries="main") as watch:
        watch.next(PATIENCE)
        server.stop()
        shutil.rmtree(server.data)
        server.start()
        with pytest.raises(pegbar.RevisionUnavailableError):
            watch.next(PATIENCE)


def test_a_watch_gives_up_in_the_end(server):
    with pegbar.Client(server.address, retry_for=0.2) as client, client.watch() as watch:
        server.kill()
        with pytest.raises(pegbar.UnreachableError):
            watch.next(PATIENCE)


def test_ghosts_resume_with_their_query_playhead_and_draft(server, direct):
    draft = direct.edit()
    draft.set_keys("slide", X, [29, 39], [-1, -2])
    with direct.stream_ghosts("slide", 10) as ghosts:
        for playhead in (11, 12, 13):
            ghosts.move(playhead)
            until(ghosts, lambda shown, playhead=playhead: shown.playhead == playhead)
        ghosts.change(before=1, after=0)
        ghosts.preview(draft)
        server.kill()
        ghosts.move(30)
        server.start()
        assert xs(until(ghosts, lambda shown: shown.playhead == 30)) == [-1]
        ghosts.move(40)
        assert xs(ghosts.next(PATIENCE)) == [-2]


def test_poses_go_on_at_the_same_revision(direct, relay, relayed):
    frames = pegbar.Range(0, 100, 0.0005)
    relay.cut_after(6_000_000, then=lambda: set_x(direct, 90, -5))
    with relayed.stream_poses("slide", frames) as stream:
        runs = list(stream)
    expected = direct.at(1).evaluate("slide", frames)
    assert (relay.cuts, direct.revision()) == (1, 2)
    np.testing.assert_array_equal(np.concatenate([run.frames for run in runs]), expected.frames)
    np.testing.assert_array_equal(np.concatenate([run.values for run in runs]), expected.values)


def test_an_export_starts_again_at_the_same_revision(direct, relay, relayed, tmp_path):
    revision = fill(direct, 20, 5000)
    whole = direct.export_bundle(tmp_path / "whole.json", "slide")
    relay.cut_after(whole.size - 1000, then=lambda: set_x(direct, 90, -5))
    assert relayed.export_bundle(tmp_path / "cut.json", "slide") == whole
    assert (relay.cuts, direct.revision()) == (1, revision + 1)
    assert (tmp_path / "cut.json").read_bytes() == (tmp_path / "whole.json").read_bytes()


def test_a_lock_and_a_presence_outlive_a_restart(server, direct):
    with direct.lock("slide", seconds=PATIENCE), direct.presence("slide", seconds=1):
        server.kill()
        server.start()
        with direct.watch(with_team=True) as watch:
            assert until(watch, lambda team: team.presences).locks


def test_a_lock_that_cannot_be_renewed_is_lost(server, direct):
    losses = queue.SimpleQueue()
    held = direct.lock("slide", seconds=1, on_lost=losses.put)
    server.kill()
    assert losses.get(timeout=PATIENCE)
    assert held.lost


def test_a_command_whose_reply_is_lost_applies_once(cli, direct, relay):
    relay.lose_reply_to("Add the layer")
    assert cli.json("layer", "add", "slide", "Top", "--server", relay.address)["revision"] == 2
    assert (relay.cuts, direct.revision()) == (1, 2)
