"""What a stream of ghosts sends, read on bare gRPC."""

import random
import re
from pathlib import Path

import pytest
from google.protobuf import text_format

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, bend, create_arm, create_scene, move_root
from ghosts.checks import colleague, xs
from harness import PATIENCE
from pegbar import GhostSeries, Reference, SharedDraft, joint_path
from sharing.api import Api

QUIET = 0.2  # Seconds in which a set that should not come would have come.


class Holder:
    """A client that applies the stream's updates as the API describes them."""

    def __init__(self, api, request):
        self.call = api("StreamGhosts", request)
        self.layout = self.value_layout = None
        self.numbers = []
        self.count = 0

    def take(self):
        """Reads one set. `sent` then has the numbers that travelled."""
        messages = [next(self.call)]
        while messages[-1].continued:
            messages.append(next(self.call))
        self.count += 1
        assert {each.set_number for each in messages} == {self.count}
        self.messages, first = messages, messages[0].set
        for field in ("layout", "value_layout"):
            if first.HasField(field):
                setattr(self, field, getattr(first, field))
        count = sum(not ghost.HasField("same_as") for ghost in first.ghosts)
        self.sent = split([each.set for each in messages], self.layout, self.value_layout, count)
        fresh = iter(self.sent)
        self.numbers = [
            self.numbers[ghost.same_as] if ghost.HasField("same_as") else next(fresh)
            for ghost in first.ghosts
        ]
        for ghost in first.ghosts:
            ghost.ClearField("same_as")
        self.state = state_of(first, self.layout, self.value_layout, self.numbers)
        return self.state


def split(parts, layout, value_layout, count):
    """(pose, values) for each of `count` ghosts."""
    columns = []
    for field, size in (("poses", layout.pose_size), ("values", value_layout.pose_size)):
        data = b"".join(getattr(part, field) for part in parts)
        assert len(data) == 4 * size * count
        columns.append([data[4 * size * i : 4 * size * (i + 1)] for i in range(count)])
    return list(zip(*columns))


def state_of(first, layout, value_layout, numbers):
    return layout, value_layout, list(first.ghosts), list(first.series), numbers


def asked_once(api, query, draft=""):
    """The state that the unary call gives, and its count of pages."""
    request = f"query {{ {query} }} read {{ {draft} }}"
    pages = [api("GetGhosts", request)]
    while pages[-1].next_page_token:
        pages.append(api("GetGhosts", f"{request} page_token: '{pages[-1].next_page_token}'"))
    first = pages[0].set
    layouts = first.layout, first.value_layout
    numbers = split([page.set for page in pages], *layouts, len(first.ghosts))
    return state_of(first, *layouts, numbers), len(pages)


def as_text(field, edit):
    return "".join(f"{field} {{ {text_format.MessageToString(e)} }}" for e in edit.messages)


def random_edit(client, rng):
    edit, frame = client.edit(), rng.randrange(0, 41, 2)
    kind = rng.randrange(7)
    if kind == 0:
        edit.set_keys("shot", ROOT_X, frame, rng.random(), layer="Base", interpolations="linear")
    elif kind == 1:
        kind = rng.choice(["key", "extreme"])
        edit.set_keys("shot", ELBOW, frame, [(0, 0, rng.random())], layer="Bend", types=kind)
    elif kind == 2:
        edit.set_keys("shot", MOOD, frame, rng.choice(["calm", "sad", "cross"]), layer="Base")
    elif kind == 3:
        edit.update_layer("shot", "Bend", mute=rng.random() < 0.3)
    elif kind == 4:
        edit.update_strip("middle", "s", speed=rng.choice([1, 2]), offset=rng.choice([0, 2]))
    elif kind == 5:
        edit.update_collection("cast", objects=rng.choice([["hero"], ["prop", "hero"]]))
    else:
        edit.create_material(f"paint {rng.random()}")
    return edit


def random_query(rng, head):
    states = [
        "",
        f"locked_revision: {head}",
        f"compare_with {{ revision: {head} }}",
        "compare_with { data_block: 'shot' latest: LATEST_PUBLISHED }",
        "view { muted_layers: 'Base' }",
        "without_draft: true",
    ]
    runs = [
        "before: 3 after: 3 step: 2",
        "before: 2 after: 2 step: 4 on_multiples: true",
        "before: 2 after: 2 keys_only: true",
        "range { start: 0 end: 40 } key_types: KEY_TYPE_EXTREME",
        "frames: [4, 20] relative_frames: 0",
    ]
    count = rng.randint(1, 3)
    series = "".join(f"series {{ {rng.choice(runs)} {rng.choice(states)} }}" for _ in range(count))
    part = rng.choice(["", "", "subtrees: 'hero:elbow'"])
    pose = f"subject: 'one' format: {rng.choice([1, 1, 2, 3, 4])} {part}"
    return f"pose {{ {pose} }} settings {{ {series} values: {rng.randint(1, 3)} }}"


@pytest.mark.parametrize("seed", range(3))
def test_a_client_that_applies_the_updates_holds_what_one_call_returns(server, client, seed):
    create_arm(client)
    bend(client).commit()
    with client.edit() as edit:
        edit.publish("shot")
        edit.create_animation("middle", rate=10)
        edit.create_layer("middle", "Base")
        edit.create_strip("middle", "Base", "s", source="shot")
    create_scene(client, "middle")
    rng, api = random.Random(seed), Api(server.address)
    query, playhead, draft = random_query(rng, client.revision()), 0, client.edit()
    holder = Holder(api, f"query {{ {query} }}")
    holder.take()
    silent = reused = 0
    for turn in range(200):
        action = rng.choice([*["edit"] * 5, *["move"] * 3, "query", "draft", "publish"])
        if action == "edit":
            random_edit(client, rng).commit()
        elif action == "publish":
            with client.edit() as edit:
                edit.set_keys("shot", ROOT_X, 100, turn, layer="Base")
                edit.publish("shot")
        elif action == "move":
            playhead = (playhead + rng.choice([2, 2, 2, 0, 7.5])) % 40
            holder.call.send(f"playhead: {playhead}")
        elif action == "query":
            query = random_query(rng, client.revision())
            holder.call.send(f"query {{ {query} playhead: {playhead} }}")
        else:
            draft = random_edit(client, rng) if rng.random() < 0.5 else client.edit()
            holder.call.send(f"draft {{ {as_text('edits', draft)} }}")
        wanted, _ = asked_once(api, f"{query} playhead: {playhead}", as_text("draft", draft))
        # A set that should not have come would be read in the place of a later one.
        if action in ("edit", "publish") and wanted == holder.state:
            silent += 1
            continue
        had, format = set(holder.numbers), holder.layout.format
        assert holder.take() == wanted, (turn, action, query)
        assert format != holder.layout.format or had.isdisjoint(holder.sent), (turn, action)
        reused += len(holder.numbers) - len(holder.sent)
    holder.call.cancel()
    assert (silent > 10, reused > 100) == (True, True)


def test_a_scrub_sends_one_pose_and_an_edit_those_that_it_moves(server, client):
    create_arm(client)
    series = "series { before: 10 after: 10 relative_frames: 0 }"
    query = f"query {{ pose {{ subject: 'shot' }} playhead: 15 settings {{ {series} }} }}"
    holder = Holder(Api(server.address), query)
    holder.take()
    holder.call.send("playhead: 16")
    holder.take()
    assert (len(holder.sent), holder.messages[0].set.HasField("layout")) == (1, False)
    move_root(client, 30, 0).commit()
    holder.take()
    assert len(holder.sent) == len(range(21, 27))
    holder.call.cancel()


def test_nothing_comes_for_edits_that_leave_the_ghosts_as_they_are(client):
    create_arm(client)
    bend(client).commit()
    with client.stream_ghosts("shot", 5, targets="elbow") as stream:
        stream.next(PATIENCE)
        assert stream.next(0) is None
        move_root(client, 30, 0).commit()
        with client.edit() as edit:
            edit.set_keys("shot", joint_path("hand", "location[0]"), 5, 1, layer="Bend")
            edit.update_layer("shot", "Bend", name="Flex", influence=0.5)
            edit.create_animation("other")
        assert stream.next(QUIET) is None
        revision = move_root(client, 10, 20).commit().revision
        ghosts = stream.next(PATIENCE)
        assert (ghosts.revision, xs(ghosts)) == (revision, [6, 8, 12, 14])


def test_edits_in_a_linked_library_are_followed_down_to_a_pin(client):
    with client.edit() as edit:
        edit.create_library("clips")
    clips = client.in_library("clips")
    first = create_arm(clips)
    with client.edit() as edit:
        edit.link("clips/shot", into=edit.create_animation("middle", rate=10))
        edit.link("middle", into=edit.create_animation("top", rate=10))
    with client.stream_ghosts("top", 0, GhostSeries(frames=[10])) as stream:
        assert xs(stream.next(PATIENCE)) == [10]
        move_root(clips, 10, 3).commit()
        assert xs(stream.next(PATIENCE)) == [3]
        (strip,) = (each for each in client.list_strips("middle") if each.source)
        with client.edit() as edit:
            edit.update_strip("middle", strip.id, source=Reference("clips/shot", first))
        assert xs(stream.next(PATIENCE)) == [10]
        move_root(clips, 10, 4).commit()
        assert stream.next(QUIET) is None


def test_a_shared_draft_shows_as_it_changes_and_goes(server, client):
    create_arm(client)
    series = GhostSeries(frames=[10], shared_draft=SharedDraft("ben"))
    with colleague(server) as ben, client.stream_ghosts("shot", 0, series) as stream:
        assert stream.next(PATIENCE).series_states[0].problem == '"ben" shares no draft'
        with ben.presence("shot") as presence:
            for x in (1, 2):
                presence.preview(move_root(ben, 10, x))
                assert xs(stream.next(PATIENCE)) == [x]
            presence.update(playhead=3)
            assert stream.next(QUIET) is None
            with client.edit() as edit:
                edit.update_layer("shot", "Base", name="Ground")
            assert 'the draft of "ben"' in stream.next(PATIENCE).series_states[0].problem
            client.undo()
            assert xs(stream.next(PATIENCE)) == [2]
        assert len(stream.next(PATIENCE)) == 0


@pytest.mark.parametrize("field", ["locked_revision", "compare_with"])
def test_an_open_stream_keeps_its_revision_from_pruning(client, field):
    first = create_arm(client)
    state = first if field == "locked_revision" else Reference("", revision=first)
    series = [GhostSeries(relative_frames=[0], **{field: state}), GhostSeries(relative_frames=[0])]

    def edit_and_prune(x):
        client.prune_history(from_revision=move_root(client, 10, x).commit().revision)

    with client.stream_ghosts("shot", 10, series) as stream:
        assert xs(stream.next(PATIENCE)) == [10, 10]
        edit_and_prune(1)
        edit_and_prune(2)
        stream.move(5)
        ghosts = stream.next(PATIENCE)
        assert (xs(ghosts), ghosts.stale[0]) == ([5, 1], field == "locked_revision")
        stream.change(settings=series[1])
        stream.next(PATIENCE)
        edit_and_prune(4)
        stream.change(settings=series)
        for ghosts in (stream.next(PATIENCE), client.ghosts("shot", 5, series)):
            assert xs(ghosts) == [2]
            assert "pruned" in ghosts.series_states[0].problem


def create_chain(client):
    """In "chain", 200 joints move with x = frame. 1,000 ghosts of it take 9.6 MB."""
    with client.edit() as edit:
        joints = [pegbar.Joint(f"j{n}", n - 1 if n else None, (0, 1, 0)) for n in range(200)]
        edit.create_animation("chain")
        edit.create_slot("chain", skeleton=edit.create_skeleton("links", joints))
        edit.create_layer("chain", "Base")
        path = joint_path("j0", "location[0]")
        edit.set_keys("chain", path, [0, 1e6], [0, 1e6], interpolations="linear")
        edit.set_keys("chain", MOOD, [0, 700], ["calm", "glad"])
    return "pose { subject: 'chain' } settings { series { before: 500 after: 500 } }"


def test_a_set_over_4_mib_comes_in_parts_and_so_does_a_large_change(server, client):
    query, api = create_chain(client), Api(server.address)
    holder = Holder(api, f"query {{ {query} playhead: 600 }}")
    assert (holder.take(), len(holder.messages)) == asked_once(api, f"{query} playhead: 600")
    assert len(holder.messages) == 3
    holder.call.send("playhead: 1200")
    assert holder.take() == asked_once(api, f"{query} playhead: 1200")[0]
    assert (len(holder.messages), len(holder.sent)) == (2, 599)
    holder.call.cancel()


def resident_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def test_a_stalled_reader_costs_bounded_memory_and_delays_nobody(server, client):
    query = create_chain(client)
    stalled = Holder(Api(server.address, "asleep"), f"query {{ {query} }}")
    stalled.take()
    before = resident_mib(server)
    with client.stream_ghosts("chain", 0, before=0, after=1, targets="j0") as stream:
        stream.next(PATIENCE)
        for turn in range(1, 101):
            stalled.call.send(f"playhead: {2000 * turn}")
            with client.edit() as edit:
                edit.set_keys("chain", joint_path("j0", "location[1]"), 0, turn + 1)
            assert stream.next(PATIENCE).values[0, 0, 1, 3] == turn + 1
    # Queued, the sets would take 960 MB.
    assert resident_mib(server) - before < 150
    wanted, _ = asked_once(Api(server.address), f"{query} playhead: 200000")
    while stalled.take() != wanted:
        assert stalled.count < 20
    stalled.call.cancel()
