"""What all tools share: where they read and write, drafts, undo and refusals."""

import numpy as np
import pytest

import pegbar
from motions import frames_of, import_capture, matrices, run
from pegbar.demo import create_demo

FOREARM = 'pose.bones["forearm.R"]'


@pytest.fixture(autouse=True)
def demo(client):
    create_demo(client)


def overlap(client, animation="wave", **scope):
    return run(client, "overlap", animation, "shoulder.R", delay=2, **scope)


def local(client, animation, joint, frames):
    return client.evaluate(animation, frames, format="local_transforms")[joint]


def layers(client, animation="wave"):
    return [layer.name for layer in client.list_layers(animation)]


def test_a_result_is_a_layer_that_previews_and_undoes_in_one_step(client):
    frames = frames_of(client, "wave")
    before = matrices(client, "wave", frames)
    edit = client.edit()
    edit.overlap("wave", "shoulder.R", delay=2)
    previewed = matrices(client.at(draft=edit), "wave", frames)
    assert abs(previewed - before).max() > 0.05
    assert layers(client) == ["Base"]

    (result,) = edit.commit().results
    assert result.id == list(client.list_layers("wave"))[1].id
    assert np.array_equal(matrices(client, "wave", frames), previewed)
    assert np.array_equal(matrices(client, "wave", frames, mute="Overlap"), before)
    client.undo()
    assert layers(client) == ["Base"]
    assert np.array_equal(matrices(client, "wave", frames), before)


def test_each_joint_of_a_chain_is_later_than_its_parent(client):
    frames = frames_of(client, "wave")[8:-8]
    wanted = {
        joint: local(client, "wave", joint, frames - delay)
        for joint, delay in (("shoulder.R", 0), ("upper_arm.R", 2), ("forearm.R", 4))
    }
    overlap(client)
    for joint, values in wanted.items():
        assert local(client, "wave", joint, frames) == pytest.approx(values, abs=1e-5)


def test_a_second_layer_gets_a_number_and_a_chosen_name_is_refused_if_taken(client):
    overlap(client)
    overlap(client)
    assert layers(client) == ["Base", "Overlap", "Overlap.001"]
    with pytest.raises(pegbar.AlreadyExistsError, match="Overlap"):
        overlap(client, to_layer="Overlap")
    with pytest.raises(pegbar.AlreadyExistsError, match='"walk" already exists'):
        overlap(client, to_animation="walk")


@pytest.mark.parametrize("frames", [None, (10, 30), (10.5, 29.25)])
@pytest.mark.parametrize("place", ["overwrite", "to_animation", "combine"])
def test_every_destination_shows_the_same(client, frames, place):
    everywhere = frames_of(client, "wave")
    edit = client.edit()
    edit.overlap("wave", "shoulder.R", delay=2, range=frames)
    wanted = matrices(client.at(draft=edit), "wave", everywhere)
    if place == "to_animation":
        overlap(client, range=frames, to_animation="late")
        first, last = client.get_data_block("late").key_range
        within = (everywhere >= first) & (everywhere <= last)
        assert (first, last) == (frames or (everywhere[0], everywhere[-1]))
        assert matrices(client, "late", everywhere[within]) == pytest.approx(
            wanted[within], abs=1e-5
        )
        return
    if place == "combine":
        with client.edit() as edit:
            edit.create_layer("wave", "Tweak", mix_mode="combine", influence=0.5)
    overlap(client, range=frames, overwrite="Tweak" if place == "combine" else True)
    assert layers(client) == (["Base", "Tweak"] if place == "combine" else ["Base"])
    assert matrices(client, "wave", everywhere) == pytest.approx(wanted, abs=1e-3)


def test_only_the_chosen_channels_and_frames_change(client):
    frames = frames_of(client, "wave")
    before = client.evaluate("wave", frames, format="local_transforms")
    with client.edit() as edit:
        edit.create_named_range("wave", "middle", (10, 30))
    overlap(client, channels=FOREARM, range="middle")
    change = abs(client.evaluate("wave", frames, format="local_transforms").values - before.values)
    samples, joints = np.nonzero(change.max(axis=2) > 1e-6)
    assert {before.layout.targets[joint] for joint in joints} == {"forearm.R"}
    assert 10 < frames[samples].min() < frames[samples].max() < 30


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_loop_goes_on_looping(client, overwrite):
    frames = frames_of(client, "walk")
    length = frames[-1] - frames[0]
    with client.edit() as edit:
        edit.update_channels("walk", modifiers=[pegbar.Cycles()])
    before = local(client, "walk", "forearm.R", frames)
    overlap(client, "walk", overwrite=overwrite)
    after = local(client, "walk", "forearm.R", frames)
    assert abs(after - before).max() > 0.01
    assert local(client, "walk", "forearm.R", frames + 2 * length) == pytest.approx(after, abs=1e-5)


def test_a_capture_is_changed_by_overwriting(client, shared):
    walk = import_capture(client, shared, "cmu_02_01_walk.bvh", "capture")
    frames = frames_of(client, "capture")
    wanted = local(client, walk, "RightForeArm", frames[10:] - 3)
    channels = len(list(client.list_channels(walk)))
    run(client, "overlap", walk, "RightArm", delay=3, overwrite=True)
    assert local(client, walk, "RightForeArm", frames[10:]) == pytest.approx(wanted, abs=1e-5)
    assert len(list(client.list_channels(walk))) == channels


def test_a_misspelt_joint_is_refused(client):
    revision = client.revision()
    chosen = ['pose.bones["head"]', 'pose.bones["hed"]']
    with pytest.raises(pegbar.NotFoundError, match='no joint called "hed"'):
        run(client, "smooth_motion", "wave", channels=chosen)
    with pytest.raises(pegbar.NotFoundError, match='no joint called "hed"'):
        client.check_motion("wave", channels=chosen)
    assert client.revision() == revision


def test_nothing_to_change_makes_no_layer(client):
    _, warnings = run(client, "overlap", "wave", "shoulder.R", delay=0)
    assert warnings == ("the tool found nothing to change",)
    assert layers(client) == ["Base"]


@pytest.mark.parametrize(
    ("animation", "settings", "error", "cause"),
    [
        ("ball", {}, pegbar.InvalidValueError, "no skeleton"),
        ("wave", {"range": 5}, pegbar.InvalidValueError, "is empty"),
        ("wave", {"range": "take-off"}, pegbar.NotFoundError, "take-off"),
        ("wave", {"range": (0, 9e8)}, pegbar.LimitExceededError, "shorter range"),
        ("wave", {"overwrite": "Base"}, pegbar.ProtectedError, "Base"),
        ("wave", {"overwrite": "Masked"}, pegbar.UnsolvableError, "write to a new layer"),
        ("wave", {"overwrite": "Added"}, pegbar.UnsolvableError, "Replace or Combine"),
        ("wave", {"end_joint": "foot.L"}, pegbar.InvalidValueError, "does not hang from"),
        ("wave", {"end_joint": "hnd"}, pegbar.NotFoundError, "no joint called"),
        ("wave", {"delay": float("nan")}, pegbar.InvalidValueError, "the delay"),
    ],
)
def test_a_tool_that_cannot_apply_says_why(client, animation, settings, error, cause):
    with client.edit() as edit:
        edit.update_layer("wave", "Base", protect=True)
        edit.create_layer("wave", "Masked", mask=[pegbar.MaskEntry(pegbar.Selector("location"))])
        edit.create_layer("wave", "Added", mix_mode="add")
    revision = client.revision()
    with pytest.raises(error, match=cause):
        run(client, "overlap", animation, "shoulder.R", **settings)
    assert client.revision() == revision


def test_the_command_reports_without_changing_on_a_dry_run(client, quick_cli):
    line = "tool overlap wave --joint shoulder.R --range 0:24"
    assert "nothing was changed" in quick_cli(f"{line} --dry-run").out
    assert layers(client) == ["Base"]
    assert "keys (revision" in quick_cli(f"{line} --to-layer Late").out
    assert layers(client) == ["Base", "Late"]


def test_the_examples_of_the_manual_run(client, follower):
    follower.follow("tools.md")
    assert layers(client) == ["Base", "Overlap", "Overlap.001"]


@pytest.mark.parametrize("frames", [(0, 20), (20, 32)])
def test_a_range_by_overwriting_does_not_lengthen_the_clip(client, frames):
    assert client.get_data_block("walk").key_range == (0, 32)
    run(client, "smooth_motion", "walk", cutoff=2, range=frames, overwrite=True)
    assert client.get_data_block("walk").key_range == (0, 32)


def test_a_second_animation_is_not_taken_for_a_path(cli):
    assert 'run it again for "run"' in cli.fails("tool", "check", "walk", "run")


def test_a_check_of_nothing_says_so(quick_cli):
    assert "nothing was checked" in quick_cli("tool check walk --pattern '*tail*'").err
    assert "nothing was checked" not in quick_cli("tool check walk --kinds flip --joints head").err


def test_the_command_names_what_it_made(quick_cli):
    assert 'new layer "Overlap"' in quick_cli("tool overlap wave --joint shoulder.R").out
    assert 'new Animation "wave additive"' in quick_cli("tool additive wave").out
