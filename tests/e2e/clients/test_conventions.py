"""What all calls and commands have in common: spans, zeros, angles, messages and versions."""

import importlib
import json
import math
import re
import shlex
from fractions import Fraction

import numpy as np
import pytest
import tomllib

import pegbar
from files.takes import take, write
from harness import ROOT
from pegbar.cli import build_parser
from pegbar.demo import create_demo


@pytest.fixture
def demo(client):
    create_demo(client)
    return client


def parse(line):
    return build_parser()[0].parse(shlex.split(line))


def test_the_package_and_the_command_have_the_projects_version(capsys):
    project = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]
    assert pegbar.__version__ == project["version"]
    with pytest.raises(SystemExit):
        parse("--version")
    assert capsys.readouterr().out == f"pegbar {pegbar.__version__}\n"
    assert parse("eval walk --frames 0 --version 2").version == "2"


def test_a_range_is_no_list_and_zero_is_no_default(client):
    edit = client.edit()
    for listed in ([1, 24], np.array([1, 24]), range(1, 3)):
        with pytest.raises(pegbar.InvalidValueError, match=r"tuple \(first, last\)"):
            edit.delete_keys("walk", range=listed)
    for call, name in (
        (edit.reduce_keys, "tolerance"),
        (edit.reduce_keys, "value_tolerance"),
        (edit.remove_spikes, "threshold"),
        (edit.smooth_motion, "cutoff"),
        (edit.make_loop, "min_length"),
        (edit.bake, "tolerance"),
    ):
        with pytest.raises(pegbar.InvalidValueError, match="above 0"):
            call("walk", **{name: 0})
    with pytest.raises(pegbar.InvalidValueError, match="above 0"):
        client.find_transitions("walk", "run", window=0)


def test_each_module_that_the_manual_calls_public_lists_its_names():
    manual = (ROOT / "docs/python.md").read_text()
    listed = re.search(r"and of its modules (.*?)\. All else", manual, re.DOTALL)[1]
    modules = re.findall(r"`(\w+)`", listed)
    assert "transport" in modules
    for name in modules:
        assert f"`{name}`" in pegbar.__doc__
        module = importlib.import_module(f"pegbar.{name}")
        assert set(module.__all__) <= set(vars(module)), name


def test_one_frame_is_a_range_wherever_a_tuple_is(demo):
    with demo.edit() as edit:
        edit.create_scene("still", range=5)
        strip = edit.create_strip("wave", "Base", source="walk", source_range=(0, 8))
        edit.update_strip("wave", strip, source_range=())
    assert demo.get_data_block("still").range == (5, 5)
    assert [each.source_range for each in demo.list_strips("wave") if each.id == strip] == [None]


def test_a_preview_takes_a_range_as_other_calls_do(demo):
    from pegbar import preview  # noqa: PLC0415 - only this test needs Pillow

    as_tuple, as_range = (
        preview.draw(demo, "ball", preview.Options(range=given, width=64)).tobytes()
        for given in ((0, 14), pegbar.Range(0, 14))
    )
    assert as_tuple == as_range != preview.draw(demo, "ball", preview.Options(width=64)).tobytes()
    with pytest.raises(pegbar.InvalidValueError, match="tuple"):
        preview.Options(range=[0, 14])


def test_a_filter_that_found_no_channels_does_not_change_all(client):
    edit = client.edit()
    for call, settings in (
        (edit.delete_keys, {}),
        (edit.move_keys, {"offset": 1}),
        (edit.scale_keys, {"time_factor": 2}),
        (edit.copy_keys, {"offset": 1}),
        (edit.update_keys, {"interpolation": "linear"}),
        (edit.update_channels, {"extrapolation": "linear"}),
    ):
        for nothing in ([], set(), iter(())):
            with pytest.raises(pegbar.InvalidValueError, match="list of channels is empty"):
                call("walk", nothing, **settings)
    edit.delete_keys("walk", iter(["location"]))
    (message,) = edit.messages
    assert message.delete_keys.channels.paths == ["location"]


def test_cues_and_offsets_take_degrees(demo, quick_cli):
    def played(heading):
        line = f"play --cue walk heading={heading} own_transform --seconds 0.5 --json"
        return json.loads(quick_cli(line).out)["matrices"]

    assert played("90deg") == played(math.pi / 2) != played(0)
    path = pegbar.joint_path("head", "rotation_euler[1]")
    before = demo.evaluate("wave", 8, format="property_values")[path[:-3]]
    quick_cli(f"tool proportional wave --frame 8 --add '{path}' 30deg")
    after = demo.evaluate("wave", 8, format="property_values")[path[:-3]]
    np.testing.assert_allclose(after - before, [[0, math.pi / 6, 0]], atol=1e-4)


def test_angles_take_degrees(capsys):
    assert parse("strip set shot Walk --heading -90deg").heading == -math.pi / 2
    assert parse("key set a rotation_euler --frame 0 --value 1,180deg,0").value == [1, math.pi, 0]
    assert parse("key adjust a --frames 0 --turn 0,180deg,0").turn == pytest.approx([0, 0, 1, 0])
    (limit,) = parse("tool reach a --joint b --target 0,0,0 --limit c=-1:90deg,0,0").limit
    assert (limit.min, limit.max) == ([-1, 0, 0], [math.pi / 2, 0, 0])
    with pytest.raises(SystemExit):
        parse("key adjust a --frames 0 --turn 1,0,90deg,0")
    assert "neither three angles nor a quaternion" in capsys.readouterr().err


def test_the_file_of_an_export_is_the_last_word():
    for line in ("a b c.glb --rate 30", "a --rate 30 b c.glb", "a b --rate 30 c.glb"):
        args = parse(f"export {line}")
        assert (args.addresses, args.file) == (["a", "b"], "c.glb")


def test_an_adjustment_takes_units(demo, quick_cli):
    before = demo.evaluate("walk", 8, format="world_positions")["hips"]
    quick_cli("key adjust walk --frames 8 --joints hips --move 0,2cm,0 --in-world")
    after = demo.evaluate("walk", 8, format="world_positions")["hips"]
    np.testing.assert_allclose(after - before, [[0, 0.02, 0]], atol=1e-5)


def test_the_log_says_where_a_key_went_or_what_was_asked(demo, quick_cli):
    key = "key set ball 'location[1]' --layer Base --frame 3 --value 1"
    for line, message in (
        (key, 'Key location[1] at frame 3 in the layer "Base" of "ball"'),
        (f"{key}.5 --message Higher", "Higher"),
        ("tool smooth wave --message Calmer", "Calmer"),
        ("extract walk step --range 0:8 --message Cut", "Cut"),
    ):
        quick_cli(line)
        assert demo.get_undo_state().undo.message == message


def test_a_check_reads_a_version_or_a_revision(demo, quick_cli):
    check = "tool check wave --kinds spike --json"
    published = json.loads(quick_cli("publish wave --json").out)["revision"]
    with demo.edit() as edit:
        layer = edit.create_layer("wave", "Leap", mix_mode="combine")
        path = pegbar.joint_path("hips", "location[1]")
        edit.set_keys("wave", path, [9, 10, 11], [0, 5, 0], layer=layer)
    assert demo.check_motion("wave", kinds="spike").faults
    for option in ("--version 1", "--latest", f"--revision {published}"):
        assert json.loads(quick_cli(f"{check} {option}").out)["faults"] == []


def test_other_libraries_are_pointed_out(demo, quick_cli, cli):
    quick_cli("library add shots")
    assert "--all-libraries: main." in quick_cli("ls --library shots").out
    assert "--library" in cli.fails(
        "layer", "add", "main/animation/walk", "A", "--library", "shots"
    )


def test_the_own_transform_and_a_joint_take_each_others_place(demo, quick_cli):
    quick_cli("new animation shot --like walk")
    quick_cli("layer add shot Motion")
    quick_cli("strip add shot --name Walk --source walk --joint hips --heading 90deg")
    quick_cli("strip set shot Walk --own-transform")
    assert "--own-transform" in quick_cli("strip ls shot").out
    quick_cli("strip set shot Walk --joint hips")
    assert "--own-transform" not in quick_cli("strip ls shot").out


def test_a_rounded_ntsc_rate_means_its_fraction_and_a_fraction_is_exact(client, quick_cli):
    ntsc = {23.976: 24, 23.98: 24, 29.97: 30, "47.952": 48, 59.94: 60, 119.88: 120, 3e4 / 1001: 30}
    meant = {given: Fraction(whole * 1000, 1001) for given, whole in ntsc.items()}
    meant |= {each: Fraction(each) for each in ("2997/100", Fraction(2997, 125), "29.9", 12.5, 30)}
    with client.edit() as edit:
        ids = [edit.create_animation(f"at {each}", rate=each) for each in meant]
    assert [client.get_data_block(id).rate for id in ids] == [*meant.values()]

    quick_cli("new animation typed --rate 59.94")
    found = json.loads(quick_cli("search --rate 59.94 --json").out)["results"]
    assert [each["rate"] for each in found] == [{"numerator": 60000, "denominator": 1001}] * 2


def test_a_shared_name_reads_the_animation_and_changes_nothing(client, tmp_path):
    (imported,) = client.import_files(write(tmp_path / "take.bvh", take())).animations
    with client.edit() as edit:
        edit.publish(imported.id)
    assert client.get_data_block("take").id == imported.id
    assert client.get_data_block("take", "skeleton").joint_count == 1
    assert client.get_binding("take").bound_count > 0
    assert (client.get_version("take").number, client.has_changed_since_publish("take")) == (
        1,
        False,
    )
    assert len(list(client.list_history("take"))) == 2
    assert [*client.list_users("take"), *client.list_links("take")] == []
    assert client.get_preview("take") is None
    assert not client.get_team("take").locks
    assert client.export_bundle(tmp_path / "take.pegbar", "take").size > 0
    with pytest.raises(pegbar.AmbiguousError, match="skeleton/take"), client.edit() as edit:
        edit.delete_data_block("take")
    with pytest.raises(pegbar.AmbiguousError), client.edit() as edit:
        edit.update_data_block("take", name="other")


def test_a_returned_span_does_not_pass_for_two_frames(demo):
    span = demo.get_data_block("walk").key_range
    assert (span, json.dumps(span)) == ((0, 32), "[0.0, 32.0]")
    for refused, remedy in (
        (lambda: demo.evaluate("walk", span), r"Range\(\*span\)"),
        (lambda: demo.stream_poses("walk", demo.diff("walk", "run").motion.frames), "Range"),
        (lambda: pegbar.GhostSeries(frames=span), "range=span"),
        (lambda: demo.edit().adjust_poses("walk", span), "list them"),
    ):
        with pytest.raises(pegbar.InvalidValueError, match=f"is a span.*{remedy}"):
            refused()
    assert len(demo.evaluate("walk", pegbar.Range(*span))) == 33
    assert len(demo.evaluate("walk", list(span))) == len(demo.evaluate("walk", (0, 32))) == 2
    assert len(demo.trails("walk", targets="head", range=span).frames) == 33


def test_the_wrong_kind_of_argument_is_named_with_its_remedy(demo, tmp_path):
    with pytest.raises(pegbar.InvalidValueError, match="not by a DataBlock; give its `id`"):
        demo.evaluate(demo.get_data_block("walk"), 0)
    with pytest.raises(pegbar.InvalidFileError, match="is a folder; use import_folder"):
        demo.import_files(tmp_path)
    with pytest.raises(pegbar.InvalidFileError, match="not BVH, glTF, GLB, FBX, USD or Alembic"):
        demo.import_files(write(tmp_path / "notes.md", "# Notes"))


def test_a_failure_gives_programs_its_reason(demo, cli, server):
    def failure(line):
        done = cli(*shlex.split(line), "--json", check=False)
        sentence, last = done.stderr.splitlines()
        said = json.loads(last)
        assert (done.returncode, done.stdout, sentence) == (1, "", f"pegbar: {said['message']}")
        return said

    # It is two edits.
    said = failure("strip add walk --source run --latest-approved --start 50 --match")
    assert (said["reason"], said["request_id"]) == ("NOT_FOUND", None)
    assert said["message"].startswith('animation "run" has no published version')
    assert "pgb_12_34" not in failure("show pgb_12_34")["message"]
    assert failure("import absent.bvh")["reason"] == "INVALID_FILE"
    server.stop()
    assert failure("ls")["reason"] == "UNREACHABLE"
