"""The frame cache: which calls it makes, and that its poses are those of plain evaluation."""

import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pegbar
from harness import PATIENCE, pegbard

from .counting import Counting


@pytest.fixture
def wire(server):
    return Counting(server.address)


@pytest.fixture
def artist(wire, client):
    """A client whose calls are counted. The shot plays the clip, whose x is the frame."""
    with client.edit():
        for name in ("clip", "other"):
            clip = client.create_animation(name)
            clip.create_slot()
            line = clip.create_layer("Base").channel("location[0]")
            line.set_keys([-5000, 5000], [-5000, 5000], interpolations="linear")
        shot = client.create_animation("shot")
        shot.create_layer("Base").create_strip(source="clip")
        shot.create_layer("Lift", mix_mode="combine").set_keys("location[1]", 0, 1)
    with pegbar.Client(author="artist", transport=wire, timeout=PATIENCE) as connected:
        yield connected


class Host:
    """Waits as a UI does: it looks again only when it is told to."""

    def __init__(self):
        self._told = threading.Semaphore(0)
        self.count = 0

    def __call__(self):
        self.count += 1
        self._told.release()

    def until(self, condition):
        while not condition():
            assert self._told.acquire(timeout=PATIENCE)


def at(pose):
    return None if pose is None else pytest.approx(pose.values[0, 0, :, 3].tolist(), abs=1e-3)


def lift(client, height, animation="shot"):
    layer = "Lift" if animation == "shot" else "Base"
    with client.edit() as edit:
        edit.set_keys(animation, "location[1]", 0, height, layer=layer)


def warm(cache, frame=0):
    cache.get(frame)
    assert cache.wait(PATIENCE)
    return cache


def test_scrubbing_fetches_each_frame_once_and_in_batches(artist, wire):
    with artist.frame_cache("shot") as cache:
        for frame in [*range(600), *range(600, -100, -1), *range(0, 600, 7)]:
            pose = cache.get(frame)
            assert (at(pose), pose.frames.tolist()) == ([frame, 1, 0], [frame])
        assert cache.wait(PATIENCE)
    first, *batches = wire.evaluated
    frames = [frame for batch in batches for frame in batch]
    assert (first, len(frames)) == ([0], len(set(frames)))
    assert len(batches) <= 32
    assert set(wire.counts) == {"Evaluate"}


def test_it_fetches_in_the_direction_of_travel(artist, wire):
    with artist.frame_cache("shot", ahead=200, behind=0) as cache:
        warm(cache, 1000)
        assert min(map(min, wire.evaluated)) > 960
        assert max(map(max, wire.evaluated)) >= 1200
        wire.evaluated.clear()
        warm(cache, 999)
        assert max(map(max, wire.evaluated)) < 999
        assert wire.evaluated == sorted(wire.evaluated, reverse=True)
        wire.may_evaluate.clear()
        assert all(cache.peek(frame) is not None for frame in range(799, 1201))


def test_sub_frames_are_exact_and_fetched_once(artist, wire):
    with artist.frame_cache("shot", step=0.1, ahead=10) as cache:
        warm(cache)
        wire.may_evaluate.clear()
        frame = 0
        for _ in range(100):
            frame += 0.1
            assert at(cache.peek(frame)) == [frame, 1, 0]
        wire.may_evaluate.set()
        assert [at(cache.get(3.14)) for _ in range(2)] == [[3.14, 1, 0]] * 2
        assert cache.wait(PATIENCE)
    assert wire.evaluated.count([3.14]) == 1


@pytest.mark.parametrize("max_bytes", [1, 1400, 3000, 40_000])
def test_memory_stays_within_its_bound_and_fetching_comes_to_rest(artist, wire, max_bytes):
    dice = random.Random(max_bytes)
    with artist.frame_cache("shot", max_bytes=max_bytes, ahead=1e6, behind=1e6) as cache:
        for _ in range(25):
            frame = dice.randrange(-4000, 4000) + dice.choice([0, 0.5])
            warm(cache, frame)
            assert 0 < cache.byte_count <= max(max_bytes, 700)
            assert at(cache.peek(frame)) == [frame, 1, 0]


def test_peek_does_not_wait_and_the_host_is_told_when_to_look_again(artist, wire):
    host = Host()
    with artist.frame_cache("shot", on_update=host) as cache:
        wire.may_evaluate.clear()
        assert cache.peek(7) is None
        assert wire.is_holding.wait(PATIENCE)
        assert (cache.peek(7), cache.wait(0), host.count) == (None, False, 0)
        wire.may_evaluate.set()
        assert cache.wait(PATIENCE)
        assert (at(cache.peek(7)), host.count) == ([7, 1, 0], 1)


def test_commits_to_the_subject_and_what_it_uses_replace_the_poses(artist, client):
    host = Host()
    with warm(artist.frame_cache("shot", on_update=host), 3) as cache:
        client.animation("shot").update(name="renamed")
        lift(client, 10, "clip")
        shown = []
        host.until(lambda: shown.append(cache.peek(3)) or at(shown[-1]) == [3, 11, 0])
        assert None not in shown
        assert at(cache.get(100)) == [100, 11, 0]


def test_commits_to_other_things_cost_no_pose_and_no_redraw(artist, client, wire):
    host = Host()
    with warm(artist.frame_cache("shot", on_update=host)) as cache:
        wire.evaluated.clear()
        told = host.count
        lift(client, 5, "other")
        client.animation("other").layer().create_strip(source="shot")
        lift(artist, 6, "other")
        assert cache.wait(PATIENCE)
        assert [cache.get(frame).revision for frame in range(1, 20)] == [1] * 19
        # Until the watch has passed the client's own commit, the playhead is fetched in case.
        assert wire.evaluated in ([], [[0]])
        assert host.count == told


def test_own_commits_show_at_once_even_if_the_watch_is_late(artist, wire, tmp_path):
    with warm(artist.frame_cache("shot")) as cache:
        wire.may_watch.clear()
        lift(artist, 2)
        assert cache.peek(50) is None or at(cache.peek(50)) == [50, 2, 0]
        assert at(cache.get(60)) == [60, 2, 0]
        artist.undo()
        assert at(cache.get(60)) == [60, 1, 0]
        artist.in_library("main").redo()
        assert at(cache.get(60)) == [60, 2, 0]


def test_a_reply_that_was_overtaken_by_a_commit_is_not_shown(artist, wire):
    with artist.frame_cache("shot") as cache:
        wire.may_evaluate.clear()
        cache.peek(0)
        assert wire.is_holding.wait(PATIENCE)
        lift(artist, 2)
        wire.may_evaluate.set()
        assert at(cache.get(0)) == [0, 2, 0]


def test_solo_and_mute(artist, wire):
    host = Host()
    with warm(artist.frame_cache("shot", mute="Lift", on_update=host), 4) as cache:
        assert at(cache.peek(4)) == [4, 0, 0]
        wire.may_evaluate.clear()
        cache.peek(900)
        assert wire.is_holding.wait(PATIENCE)
        cache.set_view(solo=artist.animation("shot").layer("Lift"))
        assert cache.peek(4) is None
        wire.may_evaluate.set()
        host.until(lambda: cache.peek(4))
        assert [at(cache.peek(4)), at(cache.get(900))] == [[0, 1, 0]] * 2


def test_an_error_is_shown_and_a_commit_mends_it(artist, client, wire):
    host = Host()
    with warm(artist.frame_cache("shot", on_update=host)) as cache:
        client.animation("shot").delete()
        host.until(lambda: cache.error)
        assert isinstance(cache.error, pegbar.NotFoundError)
        assert cache.peek(0) is None
        with pytest.raises(pegbar.NotFoundError):
            cache.get(0)
        with pytest.raises(pegbar.NotFoundError):
            cache.wait(PATIENCE)
        client.undo()
        host.until(lambda: cache.peek(0))
        assert (cache.error, at(cache.peek(0))) == (None, [0, 1, 0])


@pytest.mark.parametrize("retry_for", [0, PATIENCE])
def test_it_outlasts_a_restart_with_its_poses(server, artist, retry_for):
    host, wire = Host(), Counting(server.address)
    with pegbar.Client(transport=wire, retry_for=retry_for) as patient:
        cache = warm(patient.frame_cache("shot", on_update=host))
        server.kill()
        if not retry_for:
            host.until(lambda: cache.error)
        assert at(cache.get(9)) == [9, 1, 0]
        assert cache.peek(2000) is None
        server.start()
        host.until(lambda: cache.peek(2000) and not cache.error)
        assert sum(9 in frames for frames in wire.evaluated) == 1
        lift(artist, 3)
        host.until(lambda: at(cache.peek(2000)) == [2000, 3, 0])


@pytest.mark.parametrize("is_watch_late", [False, True])
def test_it_starts_anew_on_a_store_from_a_backup(server, artist, wire, tmp_path, is_watch_late):
    pegbard("backup", "--data", server.data, tmp_path / "backup")
    for height in (2, 3, 4):
        lift(artist, height)
    host = Host()
    with warm(artist.frame_cache("shot", on_update=host)) as cache:
        if is_watch_late:
            wire.may_watch.clear()
        server.stop()
        shutil.rmtree(server.data)
        pegbard("restore", "--data", server.data, tmp_path / "backup")
        server.start()
        if not is_watch_late:
            host.until(lambda: at(cache.peek(0)) == [0, 1, 0])
        lift(artist, 7)
        assert at(cache.get(0)) == [0, 7, 0]
        wire.may_watch.set()
        assert at(warm(cache).peek(50)) == [50, 7, 0]


def test_it_starts_anew_when_its_revision_is_pruned(artist, client, wire):
    with warm(artist.frame_cache("shot")) as cache:
        for height in (2, 3):
            lift(client, height, "other")
        client.prune_history(from_revision=client.revision())
        assert at(cache.get(3000)) == [3000, 1, 0]
        assert at(warm(cache, 3000).peek(3050)) == [3050, 1, 0]


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_plain_evaluation_under_random_edits(artist, client, seed):
    dice = random.Random(seed)
    frame, view, stop = 0, {}, threading.Event()
    cache = artist.frame_cache("shot", format="property_values", max_bytes=20_000, step=0.5)

    def scrub():
        own_dice = random.Random(seed)
        while not stop.wait(0.002):
            cache.peek(own_dice.randrange(-80, 80))

    def edit(author):
        name, layer = dice.choice([("shot", "Lift"), ("clip", "Base"), ("other", "Base")])
        path = dice.choice(["location[2]", f'["p{dice.randrange(6)}"]'])
        with author.edit() as batch:
            batch.set_keys(name, path, dice.randrange(-60, 60), dice.random(), layer=layer)

    with cache, ThreadPoolExecutor(1) as pool:
        scrubbing = pool.submit(scrub)
        try:
            for step in range(150):
                action = dice.random()
                if action < 0.1:
                    edit(client)  # It must show once a later commit of the artist's has returned.
                if action < 0.25:
                    edit(artist)
                elif action < 0.3:
                    view = dice.choice([{}, {"mute": "Lift"}, {"solo": "Lift"}])
                    cache.set_view(**view)
                frame += dice.choice([1, 1, -1, 0.5, 0.125, 20, -20])
                pose = dice.choice([cache.get, cache.peek])(frame) or cache.get(frame)
                plain = client.evaluate("shot", frame, format="property_values", **view)
                assert pose.targets == plain.targets, step
                np.testing.assert_allclose(pose.values, plain.values, atol=1e-5, err_msg=str(step))
        finally:
            stop.set()
        scrubbing.result(PATIENCE)


def test_a_callback_may_read_and_may_fail(artist, caplog):
    seen = []

    def redraw():
        seen.append(cache.get(5))
        cache.wait()

    with artist.frame_cache("shot", on_update=redraw) as cache:
        cache.peek(5)
        assert cache.wait(PATIENCE)
        lift(artist, 2)
        assert cache.wait(PATIENCE)
    assert [at(pose) for pose in seen] == [[5, 1, 0], [5, 2, 0]]
    assert "on_update cannot wait" in caplog.text


def test_closing_the_client_ends_its_caches_and_their_threads(artist):
    before = set(threading.enumerate())
    cache = warm(artist.frame_cache("shot"))
    threads = [each for each in set(threading.enumerate()) - before if "pegbar" in each.name]
    artist.close()
    for thread in threads:
        thread.join(PATIENCE)
    assert [thread.is_alive() for thread in threads] == [False] * 3
    assert cache.byte_count == 0
    with pytest.raises(pegbar.CancelledError, match="closed"):
        cache.peek(0)


def test_it_follows_commits_over_the_web_transport(server, artist):
    host, wire = Host(), Counting(f"http://{server.http_address}")
    with pegbar.Client(transport=wire) as web:
        cache = warm(web.frame_cache("shot", on_update=host))
        assert [at(cache.get(frame)) for frame in range(100)] == [[x, 1, 0] for x in range(100)]
        assert wire.counts["Evaluate"] <= 10
        lift(web, 2)
        assert at(warm(cache, 5).peek(40)) == [40, 2, 0]
        lift(artist, 3)
        host.until(lambda: at(cache.peek(40)) == [40, 3, 0])


def test_an_object_is_followed_through_its_assignment_and_its_parent(artist, client):
    with client.edit() as edit:
        edit.create_object("stage")
        edit.create_object("hero", animation="other", parent="stage")
    host = Host()
    with warm(artist.frame_cache("hero", on_update=host), 3) as cache:
        for change, place in [
            (lambda edit: edit.assign("hero", "shot"), [3, 1, 0]),
            (lambda edit: edit.set_keys("clip", "location[2]", 0, 5), [3, 1, 5]),
            (lambda edit: edit.assign("stage", "other"), [6, 1, 5]),
        ]:
            with client.edit() as edit:
                change(edit)
            host.until(lambda place=place: at(cache.peek(3)) == place)


def test_a_name_that_several_have_means_what_it_does_to_evaluate(artist):
    with artist.edit() as edit:
        edit.create_object("shot")
        edit.create_camera("hero")
        hero = edit.create_object("hero")
    with artist.frame_cache("shot") as shot, artist.frame_cache("hero") as other:
        assert (shot.subject, other.subject) == (artist.animation("shot"), hero)


def test_bad_input(artist):
    with pytest.raises(pegbar.NotFoundError, match="nothing"):
        artist.frame_cache("nothing")
    for name, value in [("step", 0), ("ahead", -1), ("max_bytes", 0), ("format", "pixels")]:
        with pytest.raises(pegbar.InvalidValueError, match=name):
            artist.frame_cache("shot", **{name: value})
    with artist.frame_cache("shot") as cache:
        for frame in (float("nan"), float("inf"), 2e9):
            with pytest.raises(pegbar.InvalidValueError, match="within"):
                cache.peek(frame)
        assert at(warm(cache, 1e9).peek(1e9)) == [5000, 1, 0]
        cache.set_view(solo="Nowhere")
        with pytest.raises(pegbar.NotFoundError, match="Nowhere"):
            cache.get(0)
