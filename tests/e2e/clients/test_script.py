"""Scripts: when their moves play, what they become, and what they refuse."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pegbar
from harness import PATIENCE
from pegbar.script import EASINGS, Lag, Off, Script, Seq, Sync, animated


@pytest.fixture
def shot(client):
    return client.create_animation("shot", rate=10)


def play(shot, path, seconds):
    return shot.evaluate(seconds=seconds, format="property_values")[path]


def x(shot, seconds):
    return play(shot, "location", seconds)[:, 0].tolist()


def keys(shot, path):
    return shot.layer("Script").channel(path).keys()


def about(axis, angles):
    """Rotation matrices about x, y or z, as [angle, row, column]."""
    one, two = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, one, one] = matrices[:, two, two] = np.cos(angles)
    matrices[:, two, one], matrices[:, one, two] = np.sin(angles), -np.sin(angles)
    return matrices


@pytest.mark.parametrize(
    ("group", "second"),
    [(Seq(), [10, 20]), (Sync(), [0, 10]), (Lag(0.25), [2.5, 12.5]), (Lag(2), [20, 30])],
)
def test_two_moves_of_a_second(client, shot, group, second):
    with Script(shot) as script, group:
        box = script.actor()
        box.location.x = 1
        box.location.y = 2
        assert client.revision() == 1
    assert script.duration == group.end == second[1] / 10
    assert keys(shot, "location[0]").frames.tolist() == [0, 10]
    assert keys(shot, "location[1]").frames.tolist() == second
    assert keys(shot, "location[1]").values.tolist() == [[0], [2]]
    assert [channel.path for channel in shot.channels()] == ["location[0]", "location[1]"]
    assert script.result.revision == client.revision() == 2


def test_nested_run_times_scale_their_contents(shot):
    with Script(shot, start=100) as script, Seq(run_time=3):
        box = script.actor()
        box.location.x = 1
        with Seq(run_time=4) as inner:
            box.location.x = 2
            script.wait(2)
            with Sync(move_time=5):
                box.location.x = 3
        with Off():
            box.scale = 2
        box.location.x = 4
    assert (script.duration, inner.start, inner.end, script.frame(3)) == (3, 0.5, 2.5, 130)
    assert keys(shot, "location[0]").frames.tolist() == [100, 105, 107.5, 112.5, 125, 130]
    assert play(shot, "scale", [12.49, 12.5]).tolist() == [[1, 1, 1], [2, 2, 2]]


def test_a_cut_shows_its_value_on_its_frame(shot):
    with Script(shot) as script, Seq(easing="linear"):
        box = script.actor()
        with Off():
            box.location.x = 5
        box.location.x = 6
        with Off(), Seq(run_time=9):
            box.location.x = -1
            script.wait(3)
            box.location.x -= 1
        box.location.x = 0
    assert script.duration == 2
    assert x(shot, [-1, 0, 0.9, 1, 1.5]) == pytest.approx([5, 5, 5.9, -2, -1], abs=1e-3)


@pytest.mark.parametrize("easing", ["linear", "smooth", lambda t: t**2])
def test_a_cut_leaves_the_move_before_it_as_it_was(shot, easing):
    frames, played = np.arange(0, 10, 0.25), []
    for has_cut in (False, True):
        with Script(shot) as script:
            box = script.actor()
            with Sync(easing=easing):
                box.location.x = 1000
                box.turn("y", 2)
            if has_cut:
                with Off():
                    box.location.x, box.rotation_quaternion = 0, (1, 0, 0, 0)
                box.turn("x", 0 if easing == "linear" else 1)
        played.append(shot.evaluate(frames).values)
    assert_allclose(*played, rtol=0, atol=3e-4)
    assert_allclose(shot.evaluate(10).matrices()[0, 0], np.eye(4), atol=1e-6)


def test_relative_moves_add_and_an_assignment_takes_over(shot):
    with Script(shot) as script, Sync(easing="linear"):
        box = script.actor()
        with Seq(run_time=4):
            box.location += (4, 0, 0)
        with Seq():
            box.location.x += 10
            script.wait()
            box.location[0] = 0
    assert x(shot, [0.5, 1, 2, 2.5, 3, 4]) == pytest.approx([5.5, 11, 12, 6, 0, 0])
    assert [channel.path for channel in shot.channels()] == ["location[0]"]


def test_a_value_that_was_read_stays_as_it_was(shot):
    with Script(shot) as script:
        box, other = script.actor("box"), script.actor("other")
        box.location = (1, 2, 3)
        home, height = box.location, box.location.y
        box.location *= 2
        assert (list(home), box.location.tolist(), height) == ([1, 2, 3], [2, 4, 6], 2)
        other.location = box.location - home + np.ones(3)
        height += 1
        box.location.y = height
        home += 1
        assert script.duration == 4
        box.location = home
        box["location[2]"] += 1
        box.location[:2] = (7, 8)
    expected = [(2, 3, 6), (2, 3, 4), (2, 3, 5), (7, 8, 5)]
    assert_allclose(play(shot, "box:location", [4, 5, 6, 7]), expected)
    assert_allclose(play(shot, "other:location", 3), [(2, 3, 4)])


def test_each_named_easing_is_two_keys_that_play_as_its_samples_do(shot):
    @animated
    def slide(t, box):
        box.location.y = -30 * t

    with Script(shot, tolerance=1e-4) as script, Sync(move_time=2):
        for name in EASINGS:
            with Sync(easing=name):
                script.actor(name).location.x = -30
                slide(script.actor(name))
    # Between the samples, a bounce has corners and a circle vertical tangents.
    poses = shot.evaluate(np.arange(161) / 8, format="world_positions")
    for name in EASINGS:
        assert len(shot.layer().channel("location[0]", slot=name).keys()) == 2
        assert_allclose(poses[name][:, 0], poses[name][:, 1], atol=2e-4, err_msg=name)
    assert len({poses[name].tobytes() for name in EASINGS}) == 32
    assert poses["smooth"][40, 0] == pytest.approx(-30 * 5 / 32)
    assert poses["quad_in"][80, 0] == pytest.approx(-7.5)


def test_a_group_easing_bends_the_clock_of_several_moves(shot):
    with Script(shot) as script, Seq(group_easing=lambda t: t**2):
        box = script.actor()
        with Seq() as first:
            box.location.x = 1
        for place in (2, 3, 4):
            box.location.x = place
    seconds = np.linspace(0, 4, 97)
    assert_allclose(x(shot, seconds), seconds**2 / 4, atol=1e-3)
    assert first.end == pytest.approx(2)


@pytest.mark.parametrize("easing", ["linear", "smooth"])
def test_turns_may_be_long_and_assigned_rotations_take_the_shortest_arc(shot, easing):
    with Script(shot) as script, Seq(easing=easing):
        box = script.actor()
        box.turn("y", 4 * math.pi)
        box.rotation_quaternion = -3 * np.array([math.cos(1.5), math.sin(1.5), 0, 0])
        box.turn((0, 0, 2), 1)
    t = np.linspace(0, 1, 51)
    eased = t if easing == "linear" else t * t * (3 - 2 * t)
    expected = [about(1, 4 * math.pi * eased), about(0, 3 * eased), about(0, [3]) @ about(2, eased)]
    for second, matrices in enumerate(expected):
        assert_allclose(shot.evaluate(seconds=second + t).values[:, 0, :, :3], matrices, atol=1e-3)
    stored = keys(shot, "rotation_quaternion")
    assert stored.channel.kind == ("rotation" if easing == "linear" else "vector")
    assert len(stored) <= 24


def test_turns_at_once_apply_in_the_order_of_the_script(shot):
    with Script(shot) as script, Sync(easing="linear"):
        box = script.actor()
        with Seq(run_time=2):
            box.turn("x", 2)
        box.turn("z", 1)
    t = np.linspace(0, 2, 41)
    expected = about(0, t) @ about(2, np.minimum(t, 1))
    assert_allclose(shot.evaluate(seconds=t).values[:, 0, :, :3], expected, atol=1e-3)


def test_a_function_is_recorded_and_then_sampled_in_batches(shot):
    batches = []

    @animated
    def spiral(t, box, radius):
        batches.append(len(t))
        box.location = (radius[0] * np.cos(40 * t), box.location.y + t, np.sin(40 * t))
        box.scale = 1 + t

    with Script(shot) as script:
        box, radius = script.actor(), np.array([2.0])
        box.location = (2, 5, 0)
        with Seq(run_time=100):
            spiral(box, radius)
        radius[0] = 9
        box.location = 0
        assert batches == []
    assert len(batches) <= 4
    assert max(batches) > 1000
    t = np.linspace(0, 1, 3001)
    path = np.stack([2 * np.cos(40 * t), 5 + t, np.sin(40 * t)], -1)
    assert_allclose(play(shot, "location", 1 + 100 * t), path, atol=1e-3)
    assert_allclose(play(shot, "scale", 51), [[1.5] * 3])
    assert_allclose(play(shot, "location", 101.5), path[-1:] / 2, atol=1e-5)
    assert len(keys(shot, "location[0]")) < 80
    assert len(keys(shot, "scale[0]")) == 2


def test_functions_add_call_each_other_and_are_read_back(shot):
    @animated
    def hop(t, box, height):
        box.location += np.outer(4 * t * (1 - t), (0, height, 0))

    @animated
    def leap(t, box):
        box.location.x += 3 * t
        hop(box, height=box.location.z)
        box.turn("y", t)
        box["side"] = np.where(t < 0.45, "near", "far")
        box["aloft"] = (t > 0) & (t < 1)

    with Script(shot) as script:
        box = script.actor()
        box.location.z = 2
        with Sync():
            leap(box)
            box.location.x += 1
        assert (box.location.tolist(), box["side"], box["aloft"]) == ([4, 0, 2], "far", False)
        leap(box)
    assert_allclose(play(shot, "location", [1.5, 2, 2.5]), [(2, 2, 2), (4, 0, 2), (5.5, 2, 2)])
    assert_allclose(shot.evaluate(seconds=3).values[:, 0, :, :3], about(1, [2]), atol=1e-5)
    assert keys(shot, "aloft").frames.tolist() == [0, 11, 20, 21, 30]
    assert shot.evaluate([14, 15], format="property_values").names("side") == ["near", "far"]


def test_spawn_and_despawn(shot):
    with Script(shot) as script:
        late, early, _ = (script.actor(name) for name in ("late", "early", "always"))
        with Sync():
            with Seq():
                script.wait(2)
                late.despawn()
            with Seq():
                script.wait()
                late.spawn()
                early.despawn()
        script.wait()
        late.spawn()
    assert script.duration == 3
    for path in ("hide_viewport", "hide_render"):
        times = [-1, 0.99, 1, 1.99, 2, 3]
        assert play(shot, f"late:{path}", times)[:, 0].tolist() == [1, 1, 0, 0, 1, 0]
        assert play(shot, f"early:{path}", times)[:, 0].tolist() == [0, 0, 1, 1, 1, 1]
    assert {each.get().kind for each in shot.channels()} == {"bool"}
    assert ([slot.label for slot in shot.slots()][-1], shot.channels(slot="always")) == (
        "always",
        [],
    )


@pytest.mark.parametrize("is_slot_new", [False, True])
def test_any_path_takes_its_kind_from_what_is_assigned(client, shot, is_slot_new):
    with client.edit() as edit:
        for name in ("wide", "close"):
            edit.create_object(name, data=edit.create_camera(f"{name} lens"))
        if not is_slot_new:
            shot.create_slot("set", type="scene")
    with Script(shot) as script:
        scene = script.actor("set", type="scene")
        scene["camera"] = "wide"
        scene['["tint"]'] = (1, 0.5, 0.25, 1)
        scene["camera"] = "close"
        scene["mood"] = '"; é\\'
        scene['["tint"][3]'] -= 1
        scene["fog"] = 2
    poses = shot.evaluate(seconds=[0, 1, 3], format="property_values")
    cameras = [client.get_data_block(id).name for id in poses.names("camera")]
    assert cameras == ["wide", "close", "close"]
    assert poses.names("mood")[1] == '"; é\\'
    assert poses['["tint"]'].tolist() == [[0] * 4, [1, 0.5, 0.25, 1], [1, 0.5, 0.25, 0]]
    assert poses["fog"].tolist() == [[0], [0], [2]]


def test_joints_start_at_rest(client, shot):
    with client.edit() as edit:
        joints = [pegbar.Joint("root"), pegbar.Joint('a "b"', 0, (0, 3, 0), scale=(2, 2, 2))]
        edit.create_skeleton("arm", joints)
    for _ in range(2):
        with Script(shot) as script, Sync():
            hero = script.actor("hero", skeleton="arm")
            tip = hero.joint('a "b"')
            assert (tip.location.y, tip.scale.tolist()) == (3, [2, 2, 2])
            tip.location.y += 1
            tip['["ik"]'] = 1
            hero.joint("root").rotation_euler.z = math.pi / 2
            with pytest.raises(pegbar.NotFoundError, match='no joint "rot"; did you mean "root"'):
                hero.joint("rot")
        positions = shot.evaluate([0, 10], format="world_positions")['a "b"']
        assert_allclose(positions, [(0, 3, 0), (-4, 0, 0)], atol=1e-5)
        assert play(shot, pegbar.joint_path('a "b"') + '["ik"]', 1).tolist() == [[1]]


def test_it_starts_from_the_layers_beneath_and_running_again_replaces_its_keys(client, shot):
    with client.edit():
        shot.create_slot()
        base = shot.create_layer("Base")
        base.set_keys("location[0]", [0, 100], [0, 100], interpolations="linear")
        base.set_keys("count", 0, 3, kind="int")
        base.set_keys("mood", 0, "calm")
    with Script(shot, start=20) as script:
        box = script.actor()
        assert (box["count"], box["mood"]) == (3, "calm")
        box.location.x += 5
        box["count"] += 1
        box["mood"] = "glad"
        box["was"] = "a name"
    assert x(shot, [2, 3, 9]) == pytest.approx([20, 25, 25])
    assert play(shot, "count", [2, 3]).tolist() == [[3], [4]]
    assert keys(shot, "mood").values.tolist() == [["calm"], ["glad"]]

    shot.create_layer("Above", mix_mode="combine").set_keys("location[0]", 0, 1000)
    shot.layer("Script").set_keys(pegbar.LAYER_INFLUENCE, 0, 1)
    with Script(shot, start=20) as script:
        script.actor().location.x += 7
        script.actor()["was"] = 1
    assert x(shot, [2, 3]) == [1020, 1027]
    paths = {each.path for each in shot.layer("Script").channels()}
    assert paths == {pegbar.LAYER_INFLUENCE, "location[0]", "was"}

    with Script(shot, start=20, mix_mode="combine") as script:
        script.actor().location.x += 7
    assert x(shot, [2, 3, 9]) == pytest.approx([1020, 1037, 1097])
    client.undo()
    assert x(shot, 9) == [1027]


def test_scripts_join_an_open_edit(client):
    with client.edit("All"):
        shot = client.create_animation("shot", rate="30000/1001")
        with Script(shot) as first:
            first.actor().location.x = 2
        with Script(shot, layer="More", start=first.frame(first.duration)) as second:
            second.actor().location.x += 1
    assert (client.revision(), first.result) == (1, None)
    assert x(shot, [1, 2]) == pytest.approx([2, 3])


def test_a_script_may_play_over_a_strip_of_the_same_edit(client, shot):
    shot.create_slot("box")
    shot.create_layer("Base").set_keys("location[0]", 0, 3)
    with client.edit():
        outer = client.create_animation("outer")
        outer.create_layer("Base").create_strip(source=shot)
        for path in ("location[1]", "location[0]"):
            with Script(outer) as script:
                script.actor("box")[path] += 1
    assert play(outer, "location", [0, 1]).tolist() == [[3, 0, 0], [4, 0, 0]]


def test_a_script_that_fails_changes_nothing(client, shot):
    @animated
    def broken(t, box):
        box.location.x = t
        if len(t) > 50:
            raise KeyError("late")

    def run(last):
        with Script(shot) as script:
            script.actor().location.y = 1
            last(script.actor())

    with client.edit() as edit:
        with pytest.raises(KeyError, match="late"):
            run(broken)
        with pytest.raises(AttributeError, match='did you mean "location"'):
            run(lambda box: setattr(box, "locaton", 1))
    with pytest.raises(pegbar.InvalidPathError):
        run(lambda box: box.__setitem__("a[", 1))
    assert (edit.messages, client.revision()) == ((), 1)


@pytest.mark.parametrize("is_slot_new", [False, True])
def test_a_statement_that_is_refused_records_nothing(shot, is_slot_new):
    if not is_slot_new:
        shot.create_slot()
    with Script(shot) as script:
        box = script.actor()
        box["lit"] = True
        for path, value, why in [
            ("location", (1, 2), "takes 3 here, not 2"),
            ("scale", (1, 2, 3, 4), "takes 3 here, not 4"),
            ("location", (1, math.nan, 0), "NaN"),
            ("location", 1e39, "float32"),
            ("location", "up", "holds numbers, not a name"),
            ("location", [(1, 2, 3)], "shaped"),
            ("location", [1, (2, 3)], "differ in shape"),
            ("location", (), "empty"),
            ("glow", object(), "must be numbers"),
            ("lit", 0.5, "holds a bool"),
            ("rotation_quaternion", (0, 0, 0, 0), "all zeros"),
            ("rotation_quaternion[1]", 1, "whole"),
            ("layer.influence", 1, "setting of a layer"),
        ]:
            with pytest.raises(pegbar.InvalidValueError, match=why):
                box[path] = value
        with pytest.raises(pegbar.InvalidValueError, match="use turn"):
            box.rotation_quaternion += (0, 1, 0, 0)
        for axis in ("w", (0, 0, 0)):
            with pytest.raises(pegbar.InvalidValueError, match="an axis"):
                box.turn(axis, 1)
        with pytest.raises(pegbar.NotFoundError, match='did you mean "lit"'):
            box["lid"] += 1
        with pytest.raises(pegbar.NotFoundError, match="has 3 numbers"):
            box["scale[3]"] = 1
        with pytest.raises(pegbar.NotFoundError, match="no skeleton"):
            box.joint("head")
    assert (script.duration, [each.path for each in shot.channels()]) == (0, ["lit"])


def test_bad_settings(shot):
    for make, why in [
        (lambda: Seq(run_time=-1), "run_time is -1"),
        (lambda: Sync(move_time=math.nan), "move_time is nan"),
        (lambda: Lag(-0.5), "ratio is -0.5"),
        (lambda: Seq(easing="smoth"), 'did you mean "smooth"'),
        (lambda: Seq(easing=lambda t: 2 * t), "from 0 to 1"),
        (lambda: Seq(group_easing="back_out"), "time would run back"),
        (lambda: Seq().end, "no times"),
        (lambda: Script("shot"), "takes a handle"),
        (lambda: Script(shot, tolerance=0), "tolerance"),
        (lambda: Script(shot, start=math.inf), "start is inf"),
        (lambda: Script(shot, mix_mode="add"), "replace or combine"),
    ]:
        with pytest.raises(pegbar.InvalidValueError, match=why):
            make()
    with Script(shot) as script:
        script.actor("a"), script.actor("b")
        with pytest.raises(pegbar.AmbiguousError, match="2 slots"):
            script.actor()
        with pytest.raises(pegbar.InvalidValueError, match="another type"):
            script.actor("a", type="camera")
        with pytest.raises(pegbar.NotFoundError, match="nobody"):
            script.actor("c", skeleton="nobody")


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (lambda t, box: t, "assigns to no actor"),
        (lambda t, box: Seq().__enter__(), "Seq cannot be within"),
        (lambda t, box: box.spawn(), "spawn cannot be within"),
        (lambda t, box: box.__setitem__(f"a{len(t)}", t), "same assignments"),
        (lambda t, box: box.__setitem__("location", (t, t[1:], 0)), "differ in shape"),
        (lambda t, box: box.__setitem__("a", np.where(t == 0.3, np.inf, t)), "infinite"),
        (lambda t, box: (box.turn("x", t), box.__setitem__("rotation_euler", 1)), "moves both"),
    ],
)
def test_bad_functions(client, shot, body, why):
    with pytest.raises(pegbar.InvalidValueError, match=why), Script(shot) as script:
        animated(body)(script.actor())
    assert client.revision() == 1


def test_a_sampled_move_has_a_limit(shot):
    slide = animated(lambda t, box: box.__setitem__("a", t))
    with pytest.raises(pegbar.LimitExceededError), Script(shot) as script, Seq(run_time=1e6):
        slide(script.actor())


def test_statements_belong_to_their_own_script_and_thread(shot):
    with Script(shot) as script, ThreadPoolExecutor(1) as pool:
        box = script.actor()
        with pytest.raises(pegbar.InvalidValueError, match="within another"):
            Script(shot).__enter__()
        with pytest.raises(pegbar.InvalidValueError, match="belongs within"):
            pool.submit(box.spawn).result(PATIENCE)
    for late in (Seq().__enter__, script.wait, lambda: box.location.__setitem__(0, 1)):
        with pytest.raises(pegbar.InvalidValueError, match="belongs within"):
            late()
    with pytest.raises(pegbar.InvalidValueError, match="runs once"):
        script.__enter__()
    with Script(shot), pytest.raises(pegbar.InvalidValueError, match="another script"):
        box.scale = 2
