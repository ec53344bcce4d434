"""The commands for ghosts, trails, shutters, diffs, impacts and explanations."""

import contextlib
import json
import math
import re

import numpy as np
import pytest

import pegbar
from ghosts.arm import ELBOW, MOOD, ROOT_X, bend, create_arm, create_scene, move_root
from harness import PATIENCE, read_line
from pegbar import Reference
from pegbar.cli import measures


@pytest.fixture
def run(quick_cli):
    """Runs a command line. Returns its lines or its JSON, and keeps stderr in `run.warnings`."""

    def run_line(line):
        printed, run_line.warnings = quick_cli(line)
        return json.loads(printed) if "--json" in line.split() else printed.splitlines()

    return run_line


@pytest.fixture
def first(client):
    return create_arm(client)


@pytest.fixture
def ben(server):
    with pegbar.Client(server.address, "ben", timeout=PATIENCE) as client:
        yield client


@contextlib.contextmanager
def shared(client, draft):
    """Shares a draft, from when the server has it."""
    with client.presence("shot") as presence, client.watch(with_team=True) as watch:
        presence.preview(draft)
        while not any(each.draft for each in client.get_team().presences):
            assert watch.next(PATIENCE)
        yield


def cells(lines):
    return [re.split(r"\s{2,}", line.strip()) for line in lines]


def column(result, key):
    return [ghost[key] for ghost in result["ghosts"]]


@pytest.mark.parametrize(
    ("options", "frames"),
    [
        ("", [11, 12, 14, 15]),
        ("--before 1 --after 2 --step 4", [9, 17, 21]),
        ("--before 1 --after 1 --step 5 --on-multiples", [10, 15]),
        ("--keys-only", [0, 10, 20, 30]),
        ("--key-types extreme,jitter", [20]),
        ("--range 0:8 --step 4", [0, 4, 8]),
        ("--frames -2,35 --relative-frames -1,0", [-2, 12, 13, 35]),
        ("--frames 35 --before 1", [12, 35]),
    ],
)
def test_options_choose_the_frames(run, first, options, frames):
    assert column(run(f"ghosts shot --frame 13 {options} --json"), "frame") == frames


def test_ghosts_as_json_and_as_tables(run, first):
    result = run("ghosts shot --frame 19 --before 0 --after 2 --subtree elbow --json")
    assert (result["revision"], result["targets"]) == (first, ["elbow", "hand"])
    assert np.shape(column(result, "matrices")) == (2, 2, 4, 4)
    assert (column(result, "side"), column(result, "weight")) == (["after", "after"], [1, 0.5])
    result = run("ghosts shot --frame 19 --frames 5 --values all --json")
    assert column(result, "properties")[0][MOOD] == ["calm"]
    assert column(result, "properties")[0][pegbar.joint_path("root", "location")] == [5, 0, 0]
    assert column(run("ghosts shot --frame 0 --frames 5 --values none --json"), "properties") == [
        {}
    ]
    table = cells(run("ghosts shot --frame 19 --before 1 --after 1 --subtree Arm"))
    assert table[0] == ["FRAME", "WEIGHT", "TARGET", "X", "Y", "Z"]
    assert table[6] == ["20", "1.00", "hand", "20.0000", "2.0000", "0.0000"]
    assert table[-2:] == [["18", MOOD, "calm"], ["20", MOOD, "glad"]]


def test_each_comparison_is_a_series(run, client, ben, first):
    run("publish shot --version-name blocking --status approved")
    bend(client).commit()
    run("publish shot")
    options = (
        f"--compare-revision {first} --compare-version blocking --compare-latest "
        "--compare-latest-approved --compare-solo Bend --compare-mute Bend --compare-draft ben"
    )
    line = f"ghosts shot --frame 20 --relative-frames 0 --joints hand --format positions {options}"
    with shared(ben, move_root(ben, 20, 5)):
        result = run(f"{line} --json")
        table = cells(run(line))
    shown = {
        result["series"][ghost["series"]]["name"]: round(ghost["positions"][0][0])
        for ghost in result["ghosts"]
    }
    assert shown == {
        "current": 19,
        f"revision {first}": 20,
        "version 1": 20,
        "latest published": 19,
        "latest approved": 20,
        "only Bend": -1,
        "without Bend": 20,
        "draft of ben": 4,
    }
    assert [row[1] for row in table[1:9]] == list(shown)
    assert len(run(f"{line} --json")["ghosts"]) == 7
    assert 'series "draft of ben"' in run.warnings


def test_a_comparison_may_swap_a_source_and_says_what_it_lacks(run, client, first):
    create_scene(client)
    move_root(client, 10, 1).commit()
    line = "ghosts one --frame 0 --frames 10 --format positions --json"
    result = run(f"{line} --joints hero:root --compare-source shot --compare-revision {first}")
    assert column(result, "positions") == [[[1, 0, 0]], [[10, 0, 0]]]
    revision = client.revision()
    run("new object extra")
    run("set cast --objects hero,extra")
    run(f"{line} --compare-revision {revision}")
    assert "lacks: extra" in run.warnings


def test_offsets_and_spreads(run, first):
    line = "ghosts shot --frame 10 --before 1 --after 1 --joints root"
    result = run(f"{line} --offset 0,1,0 --spread -2,0,0 --screen-spread 0.25,0 --json")
    assert column(result, "world_offset") == [[2, 1, 0], [-2, 1, 0]]
    assert column(result, "screen_offset") == [[-0.25, 0], [0.25, 0]]
    beside = "--compare-offset 0,0,3 --screen-offset 0,0.5 --compare-screen-offset 0.5,0"
    table = cells(run(f"{line} --compare-mute Base --compare-solo Base {beside} --values none"))
    assert [row[3:5] for row in table[:4]] == [
        ["OFFSET", "SCREEN"],
        ["0,0,0", "0,0.5"],
        ["0,0,3", "0.5,0.5"],
        ["0,0,6", "1,0.5"],
    ]
    before, after = column(
        run("ghosts shot --frame 50 --relative-frames -1,1 --auto-spread --json"), "world_offset"
    )
    assert before[0] < 0 < after[0]
    assert before[1:] == after[1:] == [0, 0]


def test_locked_ghosts_say_when_they_are_stale(run, cli, client, first):
    line = "ghosts shot --frame 0 --frames 10,30 --joints root --values none"
    with cli.spawn(*line.split(), "--lock", "--follow") as process:
        try:
            shown = "root at frames 10 (10,0,0), 30 (30,0,0)\n"
            assert read_line(process) == f"revision 1: 2 ghosts, {shown}"
            move_root(client, 10, 1).commit()
            assert read_line(process) == f"revision 2: 2 ghosts (1 stale), {shown}"
        finally:
            process.kill()
    assert [row[2] for row in cells(run(f"{line} --lock {first}"))] == ["STALE", "yes", "no"]


def test_settings_are_saved_listed_used_and_removed(run, client, first):
    create_scene(client)
    run("publish one")
    assert run("ghost-settings ls one") == ['The scene "one" has no ghost settings.']
    run("ghost-settings save one near --after 9")
    run("ghost-settings save one poses --key-types extreme --subtree hero:elbow --values none")
    run("ghost-settings save one near --frames 3 --lock --compare-version 1 --auto-spread")
    table = [
        ["GHOSTS", "SERIES", "FRAMES", "SHOWS"],
        ["near", "locked", "at 3", "locked at revision 5"],
        ["near", "version 1", "at 3", "version 1"],
        ["near", "(all)", "-", "spread automatically along 1,0,0"],
        ["poses", "current", "2 before, 2 after, on extreme keys", "the head"],
        ["poses", "(all)", "-", "only hero:elbow, no values"],
    ]
    assert cells(run("ghost-settings ls one")) == cells(run("show one"))[-6:] == table
    result = run("ghosts one --frame 0 --saved poses --json")
    assert (column(result, "frame"), result["targets"]) == ([20], ["hero:elbow", "hero:hand"])
    revision = run("ghost-settings rm one near --json")["revision"]
    assert [each["name"] for each in run("show one --json")["ghosts"]] == ["poses"]
    assert len(run(f"ghost-settings ls one --revision {revision - 1} --json")["ghosts"]) == 2


def test_trail(run, client, first):
    assert cells(run("trail shot --joints hand --range 16:24:8")) == [
        ["TARGET", "FRAME", "X", "Y", "Z", "SPEED", "KEY"],
        ["hand", "16", "16", "2", "0", "1000 cm/s"],
        ["hand", "20", "20", "2", "0", "-", "extreme of a parent"],
        ["hand", "24", "24", "2", "0", "1000 cm/s"],
        [""],
        ["TARGET", "FRAMES", "LENGTH", "TOP SPEED", "AT FRAME"],
        ["hand", "16:24", "800 cm", "1000 cm/s", "16"],
    ]
    bend(client).commit()
    result = run("trail shot --subtree hand --tips --mute Bend --slot Arm --json")
    (hand,) = result["trails"]
    assert (result["frames"], hand["length"]) == (list(range(41)), pytest.approx(40))
    assert hand["keys"][2] == {
        "frame": 20,
        "position": [20, 2.5, 0],
        "type": "extreme",
        "own": False,
    }
    (root,) = run("trail shot --joints root --point 0,0,-1 --without-keys --json")["trails"]
    assert (root["positions"][3], root["keys"]) == ([3, 0, -1], [])
    assert len(run(f"trail shot --summary --revision {first}")) == 4
    assert "positions" not in run("trail shot --summary --json")["trails"][0]


def test_eval_samples_a_shutter(run, first):
    options = "--shutter 360 --shutter-phase 180 --shutter-shape triangle --shutter-samples 4"
    result = run(f"eval shot --seconds 1,2 {options} --subtree hand --format positions --json")
    assert result["offsets"] == [0.125, 0.375, 0.625, 0.875]
    assert result["weights"] == pytest.approx([0.125, 0.375, 0.375, 0.125])
    assert result["frames"] == [frame + each for frame in (10, 20) for each in result["offsets"]]
    assert [pose[0][0] for pose in result["positions"]] == pytest.approx(result["frames"])
    table = cells(run("eval shot --frames 10 --shutter-samples 2 --joints root"))
    assert [row[:2] for row in table[1:]] == [["9.875", "0.5000"], ["10.125", "0.5000"]]


def test_key_adjust(run, client, first):
    def hand(frame):
        return client.evaluate("shot", frame, format="world_positions")["hand"][0]

    quarter = math.pi / 2
    place = "--layer Base --slot Arm --interpolation linear --type breakdown"
    line = f"key adjust shot --frames 10,30 --weights 1,0 {place}"
    assert (
        run(f"{line} --joints elbow --turn {quarter},{quarter},0 --json")["revision"] == first + 1
    )
    np.testing.assert_allclose([hand(10), hand(30)], [(11, 1, 0), (30, 2, 0)], atol=1e-5)
    assert set(client.get_keys("shot", f"{ELBOW}[0]").types) == {"breakdown"}
    run(f"{line} --joints hand --move 0,0,-1 --in-world")
    np.testing.assert_allclose(hand(10), (11, 1, -1), atol=1e-5)
    run(f"{line} --joints root --scale 2,2,2 --turn 0,0,1,0")
    np.testing.assert_allclose(hand(10), (8, 2, 2), atol=1e-5)
    assert run(f"{line} --add '{ROOT_X}' -3 --property '{MOOD}' sad")[0].startswith("Adjusted")
    values = client.evaluate("shot", 10, format="property_values")
    assert (hand(10)[0], values.names(MOOD)) == (pytest.approx(5, abs=1e-5), ["sad"])


def test_a_diff_reads_as_a_summary(run, ben, first):
    revision = bend(ben).commit().revision
    run("publish shot")
    lines = run("diff shot")
    assert lines[0] == f'From "shot" at revision {first} to "shot" now:'
    assert cells(lines)[3][:2] == ["ben", str(revision)]
    assert '"Bend"' in lines[3]
    assert cells(lines)[6][2:] == ["ben", "Bend the elbow"]
    assert cells(lines)[-5:] == [
        ["2 targets differ on frames 11:29. hand moves farthest: 141 cm, at frame 20."],
        [""],
        ["TARGET", "MOVES", "FRAMES", "DISTANCE", "ANGLE"],
        ["elbow", "itself", "11:29", "-", "90 degrees at 20"],
        ["Carried along: hand. --all lists them."],
    ]
    carried = ["hand", "carried", "11:29", "141 cm at 20", "90 degrees at 20"]
    assert (
        cells(run("diff shot --all"))[-1] == cells(run("diff shot --subtree hand"))[-1] == carried
    )
    assert run("diff shot --version 1")[2:] == [
        "No layer, strip, key or setting differs.",
        "",
        "The motion is the same over frames 0:40.",
    ]


def test_the_sides_and_limits_of_a_diff(run, client, ben, first):
    def moved(options):
        return [each["target"] for each in run(f"diff {options} --json")["targets"]]

    run("publish shot --status approved")
    run("duplicate shot --name copy")
    revision = bend(client).commit().revision
    run("publish shot")
    move_root(client, 0, 1).commit()
    for options in (
        f"shot --to-revision {revision}",
        "shot --version 1 --to-version 2",
        "shot --latest-approved --to-latest --slot Arm",
        "shot --latest --to-latest-approved",
        "shot --mute Bend",
        "shot --to-solo Base",
        "copy shot --to-version 2 --slot Arm --to-slot Arm",
        "shot --version 1 --range 10:40:5",
    ):
        assert moved(options) == ["elbow", "hand"], options
    assert moved("shot --solo Base --to-mute Bend") == []
    assert moved("shot --mute Bend --degrees-tolerance 91") == ["hand"]
    assert moved("shot --mute Bend --degrees-tolerance 91 --distance-tolerance 1.5") == []
    assert run("diff shot --without-parts --json")["parts"] == []
    assert run("diff shot --without-motion --json")["motion"] is None
    draft = ben.edit()
    draft.set_keys("shot", MOOD, 20, "sad", layer="Base")
    with shared(ben, draft):
        lines = run("diff shot --to-draft ben")
    assert lines[0].endswith("now with the draft of ben:")
    assert cells(lines)[-1] == [MOOD, "20:40", "20", "glad", "sad"]


def test_a_long_diff_is_cut_short_and_an_unknown_unit_is_not_guessed(run, client):
    first = create_arm(client, meters_per_unit=None)
    for number in range(22):
        run(f"layer add shot L{number}")
    move_root(client, 10, 12.5).commit()
    lines = run(f"diff shot --revision {first}")
    assert "And 3 more changes, which --all lists." in lines
    assert "And 13 earlier commits, which --all lists." in lines
    assert any("2.5 units at 10" in line for line in lines)
    assert not any("--all" in line for line in run(f"diff shot --revision {first} --all"))


def test_a_layers_many_channels_take_one_row(run, client, first):
    def key_all(frame):
        with client.edit() as edit:
            for number in range(8):
                edit.set_keys("shot", f'["dial{number}"]', frame, 1)

    key_all(3)
    key_all(5)
    row = [
        "tester",
        str(first + 2),
        '8 channels in layer "Base" of "shot": changed, within frames 5:5',
    ]
    assert cells(run("diff shot"))[3] == row
    assert sum("dial" in line for line in run("diff shot --all --without-motion")) == 8


def test_small_and_large_figures_keep_their_digits():
    figures = [measures.figure(each) for each in (0, 0.000123456, 9.996, 100, 12345.6)]
    assert figures == ["0", "0.000123", "10", "100", "12346"]
    assert [measures.distance(each, 0.5) for each in (3, 131)] == ["150 cm", "65.5 m"]
    assert measures.runs([(0, 8), (12, 12)]) == "0:8, 12"
    assert measures.runs([(n, n) for n in range(0, 10, 2)]) == "0:8 in 5 runs"


def test_impact(run, client, ben, first):
    assert run("impact shot")[0].startswith("Nothing would")
    run("publish shot")
    create_scene(client, Reference("shot", version=1))
    revision = bend(client).commit().revision
    lines = run("impact shot")
    assert lines[0].endswith("would reach 3 data-blocks and move 3:")
    assert cells(lines)[3] == [
        *("object", "hero", "version 1", "11:29", "141 cm (hand at 20)"),
        *("90 degrees (elbow at 20)", "2 targets"),
    ]
    run("publish shot")

    def moves(options):
        return {each["moves"] for each in run(f"impact shot {options} --json")["impacts"]}

    assert moves("--version 2") == moves("--latest") == moves(f"--revision {revision}") == {True}
    assert (
        moves("--range 0:10") == moves("--degrees-tolerance 91 --distance-tolerance 2") == {False}
    )
    assert cells(run("impact shot --range 0:10"))[3][-1] == "none"
    with shared(ben, move_root(ben, 0, 1)):
        assert moves("--range 0:10 --draft ben") == {True}


def test_explain_follows_a_value_through_layers_and_strips(run, client, ben, first):
    with ben.edit() as edit:
        edit.create_animation("reel", rate=10)
        edit.create_slot("reel", skeleton="arm")
        edit.create_layer("reel", "Clips", influence=0.5)
        edit.create_strip("reel", "Clips", "Twice", source="shot", start=0, repeat=2)
        edit.create_layer("reel", "Off", mute=True)
        edit.set_keys("reel", ROOT_X, 0, 9, layer="Off")
    lines = run(f"explain reel '{ROOT_X}' --frame 45")
    assert lines[0] == f"{ROOT_X} at frame 45 is 2.5:"
    ben_made, tester_keyed = "ben (revision 2)", "tester (revision 1)"
    assert cells(lines[2:]) == [
        ["(rest)", "-", "-", "-", "-", "0", "-"],
        ["Clips", "-", "replace", "0.5", "5", "2.5", ben_made, "influence 0.5"],
        ["strip Twice", "5", "replace", "0.5", "5", "2.5", ben_made, "after 1 repeat"],
        ["shot: Base", "5", "replace", "1", "5", "5", tester_keyed, "keys at 0 and 10"],
        ["Off", "-", "replace", "1", "-", "2.5", ben_made, "the layer is muted"],
    ]


def test_explain_finds_the_paths_of_joints_and_objects(run, client, first):
    def paths(line):
        return [each["path"] for each in run(f"explain {line} --frame 20 --json")["properties"]]

    bend(client).commit()
    create_scene(client)
    elbow = [pegbar.joint_path("elbow", each) for each in ("location", "rotation_euler", "scale")]
    assert paths(f"shot '{MOOD}' --joint elbow --slot Arm") == [MOOD, *elbow]
    assert paths("one --joint hero:elbow") == [f"hero:{path}" for path in elbow]
    assert paths("one --joint prop") == ["prop:location", "prop:rotation_quaternion", "prop:scale"]
    assert paths("prop --joint prop")[0] == "location"
    with client.edit() as edit:
        edit.create_animation("mixamo")
        edit.create_slot("mixamo", skeleton=edit.create_skeleton("rig", [pegbar.Joint("rig:Hips")]))
    assert paths("mixamo --joint rig:Hips")[0] == 'pose.bones["rig:Hips"].location'
    assert run("explain shot --joint hand --frame 20")[0].endswith(
        "is 0,1,0, its rest value: nothing keys it."
    )
    (then,) = run(f"explain shot --frame 20 '{ELBOW}' --mute Bend --json")["properties"]
    assert (then["value"], then["steps"][-1]["silence"]) == ([0, 0, 0], "view")


def test_mistakes_get_one_sentence(cli, client, first):
    create_scene(client)
    for line, cause in [
        ("ghosts one --frame 0 --saved x --before 0", "--before does not go with --saved"),
        ("ghosts one --frame 0 --saved x", '"x"'),
        ("ghosts shot --frame 0 --offset 1,0", "3 numbers"),
        ("ghosts shot --frame 0 --compare-offset 1,0,0", "needs a comparison"),
        ("ghosts shot --frame 0 --compare-source shot", "revision or version"),
        ("ghosts shot --frame 0 --key-types big", "extreme"),
        ("ghost-settings rm one x", 'no ghost settings "x"'),
        ("ghost-settings save shot x", "scene"),
        ("trail shot --joints hnad", "hand"),
        ("eval shot --frames 0 --shutter 9999", "shutter"),
        ("key adjust shot --frames 0", "nothing to change"),
        ("key adjust shot --frames 0 --joints hand", "--move"),
        ("key adjust shot --frames 0 --turn 1,0", "three angles"),
        ("key adjust shot --frames 0 --add location far", '"far"'),
        ("diff shot", "has not changed since revision 1"),
        ("diff shot --to-latest", "--version or --revision"),
        ("diff shot --to-draft ben", "shares no draft"),
        ("impact shot --version 1", "no versions"),
        ("explain shot --frame 0", "PATH or --joint"),
        ("explain shot --frame 0 --joint hnad", "hand"),
    ]:
        assert cause in cli.fails(*line.split()), line
