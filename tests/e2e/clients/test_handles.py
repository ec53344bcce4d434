"""Handles: what they stand for, and which commit their changes go to."""

import asyncio
import copy
import inspect
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pegbar
from harness import PATIENCE, ROOT


@pytest.fixture
def shot(client):
    with client.edit("Make the shot"):
        shot = client.create_animation("shot")
        shot.create_slot("box")
        shot.create_layer("Base").set_keys("location[0]", [0, 10], [0, 10], interpolations="linear")
        shot.create_layer("Tweak", mix_mode="combine").set_keys("location[0]", 0, 4)
    return shot


def x(reader, frame=5, **view):
    return reader.evaluate("shot", frame, format="world_positions", **view).values[0, 0, 0]


def messages(client):
    return [entry.message for entry in client.list_history()][::-1]


def test_alone_each_change_is_a_commit(client, shot):
    tweak = shot.layer("Tweak")
    result = tweak.update(influence=0.5)
    assert (result.revision, x(client)) == (2, 7)
    tweak.channel("location[0]").set_keys(0, 8)
    assert x(client) == 9
    assert messages(client) == ["Make the shot", "Update layer", "Set keys"]


def test_handles_survive_renames(client, shot):
    tweak = shot.layer("Tweak")
    channel, strip = tweak.channel("location[0]", slot="box"), tweak.strip("")
    with client.edit() as edit:
        shot.update(name="other", rate=30)
        tweak.update(name="Polish")
        strip.update(name="keys")
        edit.update_slot(shot, "box", label="crate")
        shot.create_layer("Tweak")
    assert (shot.get().name, shot.get().rate) == ("other", 30)
    assert (tweak.get().name, strip.get().name) == ("Polish", "keys")
    assert channel.keys().values.tolist() == [[4]]
    assert shot.layer("Polish") == tweak == shot.layer(tweak) != shot.layer("Tweak")
    assert tweak.animation == shot == client.animation("other")


def test_a_handle_serves_wherever_an_id_does(client, shot):
    base, tweak = shot.layers()
    assert x(client, mute=tweak) == x(client, solo=[base]) == 5
    assert client.at(1).get_keys(shot, "location[0]", layer=tweak).channel.layer == tweak.id
    assert [each.layer for each in client.list_channels(shot, tweak.channels()[0].selector)] == [
        tweak
    ]
    outer = client.create_animation("outer")
    strip = outer.create_layer("Base").create_strip(source=pegbar.Reference(shot, 1))
    assert strip.get().source == pegbar.Reference(shot.id, 1)
    assert {layer.id: layer.name for layer in client.list_layers(shot)}[tweak] == "Tweak"
    assert f"{shot}" == shot.strip() == shot.id == pickle.loads(pickle.dumps(shot))
    assert type(shot.id) is str
    assert copy.deepcopy([tweak])[0].get().name == "Tweak"


def test_a_block_is_one_commit_whose_reads_see_its_changes(client, shot):
    with client.edit("Both") as edit:
        assert shot.layer("Tweak").update(influence=0.25) is None
        edit.create_layer(shot, "Top", mix_mode="add")
        shot.layer("Top").set_keys("location[0]", 0, 100)
        for channel in shot.layer("Top").channels():
            channel.scale_keys(value_factor=2)
        assert shot.evaluate(5, format="world_positions").values[0, 0, 0] == 206
        assert x(client) == 9
    assert x(client) == 206
    assert messages(client) == ["Make the shot", "Both"]


def test_a_block_that_fails_changes_nothing_and_is_not_joined_again(client, shot):
    tweak = shot.layer("Tweak")

    def give_up():
        with client.edit():
            tweak.update(mute=True)
            raise KeyError

    def be_refused():
        with client.edit():
            tweak.update(mute=True)
            shot.create_layer("Base")

    with pytest.raises(KeyError):
        give_up()
    with pytest.raises(pegbar.AlreadyExistsError):
        be_refused()
    assert (client.revision(), x(client)) == (1, 9)
    assert tweak.update(mute=True).revision == 2


def test_changes_join_the_innermost_block_of_their_own_client(server, client, shot):
    base, tweak = shot.layers()
    with client.edit("Outer") as outer, pegbar.Client(server.address, "ben") as ben:
        with client.edit("Inner") as inner:
            base.update(influence=0.5)
        with ben.edit() as unrelated:
            tweak.update(influence=0.5)
        ben.animation("shot").create_layer("Ben's")
    assert [len(edit.messages) for edit in (outer, inner, unrelated)] == [1, 1, 0]
    assert messages(client)[1:] == ["Inner", "Create layer", "Outer"]


def test_another_thread_joins_only_on_request(client, shot):
    base, tweak = shot.layers()
    with ThreadPoolExecutor(1) as pool, client.edit("Mine") as edit:
        assert pool.submit(base.update, name="Ground").result(PATIENCE).revision == 2
        assert pool.submit(tweak.using(edit).update, mute=True).result(PATIENCE) is None
    assert (client.revision(), len(edit.messages), x(client)) == (3, 1, 5)


def test_tasks_keep_their_blocks_apart(client, shot):
    async def rename(layer, name):
        with client.edit(name) as edit:
            await asyncio.sleep(0)
            layer.update(name=name)
            await asyncio.sleep(0)
        return [message.update_layer.values.name for message in edit.messages]

    async def mute(layer):
        return layer.update(mute=True)

    async def main():
        base, tweak = shot.layers()
        assert await asyncio.gather(rename(base, "a"), rename(tweak, "b")) == [["a"], ["b"]]
        with client.edit():
            late = asyncio.create_task(mute(tweak))
        assert (await late).revision == 4

    asyncio.run(main())


def test_a_drag_and_a_draft_commit_nothing_until_the_end(client, shot):
    key = shot.layer("Tweak").channel("location[0]")
    with client.drag("Drag") as drag:
        for value in (5, 6):
            with drag.step():
                key.set_keys(0, value)
            assert (x(drag.preview), x(client)) == (5 + value, 9)
    draft = client.edit("Draft")
    drafted = shot.using(draft).layer("Tweak")
    drafted.channel("location[0]").scale_keys(value_factor=2)
    assert (x(client.at(draft=draft)), x(client)) == (17, 11)
    draft.commit()
    assert drafted.channel("location[0]").keys().values.tolist() == [[12]]
    assert messages(client)[1:] == ["Drag", "Draft"]


def test_a_change_in_another_library_is_refused_within_a_block(client, shot):
    with client.edit() as edit:
        edit.create_library("props")
    crate = client.in_library("props").create_animation("crate")
    with client.edit():
        shot.layer("Base").update(mute=True)
        assert crate.get().library == "props"
        with pytest.raises(pegbar.InvalidValueError, match='"props" cannot join an edit of "main"'):
            crate.update(name="box")


def test_layers_keep_to_their_own_keys_and_children(client, shot):
    base, tweak = shot.layers()
    base.move_keys(offset=10)
    assert tweak.channel("location[0]").get().key_range == (0, 0)
    assert [each.get().key_range for each in shot.channels("location")] == [(10, 20), (0, 0)]

    takes = shot.create_layer("Takes", child_mode="choice")
    one, two = takes.create_layer("One"), takes.create_layer("Two")
    two.set_keys("location[0]", 0, 50)
    takes.channel(pegbar.LAYER_CHOICE).set_keys([0, 8], [one, two])
    assert (x(client, 7), x(client, 8)) == (4, 50)
    two.move(0)
    assert (takes.layers(), shot.layers()) == ([two, one], [base, tweak, takes])
    tweak.move(parent=takes)
    assert takes.layers() == [two, one, tweak]


def test_strips(client, shot):
    outer = client.create_animation("outer")
    layer = outer.create_layer("Base")
    first = layer.create_strip("first", source=shot, start=0)
    first.move(10)
    second = first.split_at(15, "second")
    second.channel(pegbar.STRIP_INFLUENCE).set_keys(0, 0.5)
    assert (first.get().end, second.get().start) == (15, 15)
    assert outer.strip("second") == layer.strip("second") == second
    assert outer.evaluate(16, format="world_positions").values[0, 0, 0] == 5
    meta = outer.create_layer("Top").create_strip("meta", type="meta")
    assert meta.create_layer("Inside").get().parent == meta
    first.delete()
    assert first not in layer.strips()
    with pytest.raises(pegbar.NotFoundError, match="no longer has the strip"):
        first.get()


def test_a_block_may_use_the_slots_and_strips_that_the_server_makes(client, shot):
    with client.edit():
        outer = client.create_animation("outer")
        outer.create_layer("Base").create_strip(source=shot)
        top = outer.create_layer("Top", mix_mode="add")
        top.channel("location[0]", slot="box").set_keys(0, 1)
        top.channels()[0].scale_keys(value_factor=3)
    assert outer.evaluate(5, format="world_positions").values[0, 0, 0] == 12


def test_tools_keep_to_their_layer_or_strip(client, shot):
    base, tweak = shot.layers()
    for wanted, part in enumerate((tweak, tweak.strip("")), 20):
        part.key_visible(0, {"location[0]": wanted})
        part.adjust_poses([0], offsets={"location[0]": 10})
        part.update_channels(extrapolation="linear")
        part.update_keys(type="extreme")
        part.set_samples("scale[0]", 0, np.ones(3))
        assert {row.layer for row in part.summarize_keys(grouping="layer")} == {tweak}
        assert x(client, 0) == wanted + 10
    untouched = base.channel("location[0]").keys()
    assert (untouched.channel.extrapolation, set(untouched.types)) == ("constant", {"key"})
    assert tweak.channel("location[0]").blame_keys().revisions.tolist() == [8]
    tweak.channel("location[0]").copy_keys(to_layer=base, offset=20)
    tweak.delete_keys()
    assert [each.keys().values.tolist() for each in shot.channels()] == [[[0], [10], [31]]]


def test_an_animation_reaches_its_markers_and_tools(client, shot):
    shot.create_event("hit", 4)
    shot.create_named_range("half", (0, 5))
    assert [each.frame for each in shot.find_events(0, 10)] == [4]
    assert shot.ghosts(5, before=1, after=1).frames.tolist() == [4, 6]
    assert shot.explain("location[0]", 5).revision == 3
    assert shot.create_key_group("spare").get().layer == ""
    shot.bake(to_animation="flat")
    shot.merge_layers(shot.layers())
    assert (len(shot.layers()), x(client)) == (1, pytest.approx(9))
    client.animation("flat").delete()
    assert [each.name for each in client.list_data_blocks()] == ["shot"]


def test_handles_and_the_frame_cache_need_no_numpy_or_grpcio(server, shot, tmp_path):
    (tmp_path / "plugin.py").write_text(
        """
import sys, pegbar
with pegbar.Client() as client, client.frame_cache("shot", format="world_positions") as cache:
    key = client.animation("shot").layer("Tweak").channels()[0]
    with client.edit():
        key.set_keys(0, key.keys().values[0, 0] + 1)
    print([round(cache.get(frame)["box"][0, 0]) for frame in range(3)])
try:
    import pegbar.script
except ImportError as error:
    print(error)
"""
    )
    command = [Path(__file__).with_name("bare_python.py"), "ImportError", tmp_path / "plugin.py"]
    variables = {
        "PEGBAR_SERVER": f"http://{server.http_address}",
        "PYTHONPATH": str(ROOT / "clients/python/src"),
    }
    printed = subprocess.check_output(
        [sys.executable, *command], env=variables, text=True, timeout=PATIENCE
    )
    assert printed.startswith("[5, 6, 7]\npegbar.script needs NumPy")


def test_bad_names_and_arguments(client, shot):
    with pytest.raises(pegbar.NotFoundError, match='no layer "Twaek" here; did you mean "Tweak"'):
        shot.layer("Twaek")
    with pytest.raises(pegbar.AmbiguousError, match="2 layers"):
        shot.layer()
    with pytest.raises(pegbar.NotFoundError, match="nothing"):
        client.animation("nothing")
    with pytest.raises(pegbar.NotFoundError, match="scale"):
        shot.layer("Base").channel("scale").get()
    with pytest.raises(pegbar.InvalidValueError, match="at least one"):
        shot.update()
    with pytest.raises(TypeError, match="layer"):
        shot.layer("Base").delete_keys(layer="Tweak")
    assert client.revision() == 1


def test_help_shows_a_method_as_it_is_called(shot):
    channel = shot.layer("Base").channel("location[0]")
    assert list(inspect.signature(channel.set_keys).parameters)[:2] == ["frames", "values"]
    assert channel.set_keys.__doc__ == pegbar.Edit.set_keys.__doc__


def test_an_empty_list_of_channels_deletes_nothing(client):
    with pytest.raises(pegbar.InvalidValueError, match="list of channels is empty"):
        client.edit().delete_keys("walk", [])
