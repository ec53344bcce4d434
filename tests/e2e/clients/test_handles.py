"""Handles: what they stand for, and which commit their changes go to."""

import asyncio
import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import pegbar
from harness import PATIENCE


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
