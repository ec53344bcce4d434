"""The pegbar command's words for strips, keying, markers, scenes and playback."""

import json
import re
import shlex

import pytest

from layers.scenes import (
    X,
    add_layer,
    cells,
    change,
    create_source,
    create_stage,
    points,
    positions,
    shown,
    strip_named,
    xs,
)
from pegbar import LAYER_CHOICE, Fade, Joint, Placement, Reference, joint_path


@pytest.fixture(autouse=True)
def _stage(client):
    create_stage(client)


@pytest.fixture
def ask(cli):
    """Runs a command line with --json."""
    return lambda line: cli.json(*shlex.split(line))


def test_a_plain_strip_is_infinite_and_may_be_pinned(run, ask, client):
    follower = ask("strip add clip --layer Top --source ramp")["id"]
    run("new animation frozen --like ramp")
    run("layer add frozen Base")
    revision = client.revision()
    assert run("strip add frozen --layer Base --source ramp --pin")[1] == "Bound 1 of 1 channel."
    (strip,) = (each for each in client.list_strips("clip") if each.id == follower)
    assert (strip.start, strip.end, strip.source_range) == (None, None, None)
    run("key set ramp location[0] --layer Base --frame 10 --value 20 --interpolation linear")
    assert (xs(client, [5, 99]), xs(client, [5, 99], "frozen")) == ([10, 20], [5, 10])
    assert any(f"ramp (pinned at revision {revision})" in line for line in run("show frozen"))
    run(f"strip set clip {follower} --loop --pin")
    assert xs(client, 15) == [10]
    assert [s.source.revision for s in client.list_strips("clip") if s.source] == [revision + 2]


def test_strips_are_set_listed_moved_split_and_deleted(run, ask, client):
    options = "--repeat 2 --hold forward --fade-in 2:smooth --location -1,0,3 --travel"
    run(f"strip add clip --layer Top --name s --source ramp --start 20 {options}")
    row = ["s", "Top", "20:40", "ramp", f"--offset 20 --source-range 0:10 {options}"]
    assert row in cells(run("strip ls clip --layer Top"))
    assert row in cells(run("show clip"))
    assert ask("strip ls clip")["strips"] == ask("show clip")["strips"]

    run("strip set clip s --heading 0.5 --no-travel --fade-in auto --start -inf --mix add")
    strip = strip_named(client, "s")
    assert (strip.placement, strip.fade_in) == (Placement((-1, 0, 3), 0.5), Fade())
    assert (strip.start, strip.mix_mode) == (None, "add")
    run("strip set clip s --heading 0 --hold none --mix layer --map-slot Slot Slot")
    run("strip move clip s --by -20")
    assert ask("strip split clip s --frame 5 --name rest")["id"] == strip_named(client, "rest").id
    run("strip rm clip s")
    assert xs(client, [4, 6, 16]) == [-1, 5, 5]


@pytest.mark.parametrize(
    ("options", "start", "x_at_199_and_200"),
    [
        ("--source ramp", 190, [9, 10]),
        ("--source ramp --pin --repeat 3 --speed 2 --travel", 185, [28, 30]),
        ("--source ramp --source-range 2:6 --reverse", 196, [3, 2]),
        ("--source ramp --speed 3", 200 - 10 / 3, [7, 10]),
        ("--reference group", 195, [4, 5]),
        # These only trim.
        ("--source ramp --start 196", 196, [3, 4]),
        ("--source ramp --offset 196", None, [3, 4]),
        ("--source ramp --loop", 0, [9, 0]),
        ("--source ramp --no-fit", None, [10, 10]),
        ("", None, [-1, -1]),
    ],
)
def test_an_end_alone_is_where_a_clip_finishes(run, client, options, start, x_at_199_and_200):
    with client.edit() as edit:
        edit.create_key_group("clip", "group")
        edit.set_keys("clip", X, [0, 5], [0, 5], strip="group", interpolations="linear")
    run(f"strip add clip --layer Top --name s --end 200 {options}")
    strip = strip_named(client, "s")
    assert (strip.start, strip.end) == (pytest.approx(start), 200)
    assert xs(client, [199, 200]) == pytest.approx(x_at_199_and_200)
    assert client.revision() == edit.result.revision + 1


def test_the_only_layer_need_not_be_named(run, cli, client):
    run("new animation slow --rate 48")
    assert "no layers" in cli.fails("strip", "add", "slow", "--source", "ramp")
    run("layer add slow Base")
    run("strip add slow --source ramp --end 100")
    assert xs(client, [80, 90, 100], "slow") == [0, 5, 10]


def test_key_groups_and_meta_strips(run, client):
    run("strip group clip blink")
    run("""key set clip '["shut"]' --strip blink --frame 0 --value 3""")
    run("strip add clip --layer Top --name meta --meta")
    run("layer add clip Inner --parent meta --rotation-blend per_component")
    run("strip add clip --layer Inner --name echo --reference blink")
    run("""strip set clip echo --map-path '["shut"]' '["open"]'""")
    assert shown(client, '["open"]', 0) == [3]
    notes = "in the strip meta, rotations per component"
    assert cells(run("layer ls clip"))[-1] == ["0", "`- Inner", "replace", "1", "no", notes]
    assert cells(run("key ls clip --strip blink"))[1][:3] == ["- / blink", "Slot", '["shut"]']
    run("key copy clip --strip blink --all --to-strip blink --by 4")
    assert points(client, path='["shut"]', strip="blink") == {0: 3, 4: 3}


def test_keying_what_is_seen_merging_and_baking(run, ask, client):
    change(client, "update_layer", "Top", mix_mode="combine", influence=0.5)
    line = "key set clip location[0] --layer Top --value 2 --interpolation linear --visible"
    assert ask(f"{line} --frame 0")["revision"] == client.revision()
    assert run(f"{line} --frame 2 --only-if-changed")[0].startswith("Passed over")
    run("key zero clip location --layer Top --frame 10 --only-existing")
    assert ask("key pose clip location[0] --layer Top --frame 5")["key_count"] == 1
    assert points(client, layer="Top") == {0: 6, 5: 3, 10: 0}

    before = xs(client, [0, 5, 10])
    baked = ask("bake clip --to final --range 0:10 --step 5 --tolerance 0.01")
    assert (xs(client, [0, 5, 10], baked["id"]), baked["deviation"] <= 0.01) == (before, True)
    run("merge clip --layers Base,Top --name Flat")
    assert [layer.name for layer in client.list_layers("clip")] == ["Flat"]
    assert xs(client, [0, 5, 10]) == before


def test_discrete_values_are_written_and_printed_as_words(run, ask):
    key = "key set clip --layer Top --frame"
    run(f"""{key} 0 '["mood"]' --name glad""")
    run(f"""{key} 0 '["on"]' --value true""")
    run(f"""{key} 4 '["cel"]' --name '' --kind cel""")
    listed = {row[2]: row[4] for row in cells(run("key ls clip --layer Top"))[1:]}
    assert listed == {'["mood"]': "glad", '["on"]': "true", '["cel"]': "-"}
    result = ask("eval clip --frames 0 --format values")
    assert dict(zip(result["targets"], result["values"][0])) == {
        "location": [-1, 0, 0],
        '["mood"]': ["glad"],
        '["on"]': [1],
        '["cel"]': [None],
    }
    assert ["0", '["mood"]', "glad"] in map(str.split, run("eval clip --frames 0 --format values"))
    assert ["Top", "Slot", '["mood"]', "[0:4 glad]"] in cells(run("key summary clip"))


def create_cuts(client):
    """The Scene "one" plays "cuts": camA from frame 0, camB from 30 and none from 40."""
    with client.edit() as edit:
        lens = edit.create_camera("lens")
        cameras = [edit.create_object(name, data=lens) for name in ("camA", "camB")]
        edit.create_scene("one")
        edit.create_animation("cuts")
        edit.create_slot("cuts", type="scene")
        edit.create_layer("cuts", "Base")
        edit.set_keys("cuts", "camera", [0, 30, 40], [*cameras, None])
        edit.assign("one", "cuts")
    return cameras


def test_tables_name_what_is_chosen_and_json_keeps_ids(run, ask, client):
    cameras = create_cuts(client)
    before = client.revision()
    run("rename camB close")

    def last_column(line):
        return [row.split()[-1] for row in run(f"{line} --format values --joints camera")[1:]]

    assert last_column("eval one --frames 0,30,40") == ["camA", "close", "-"]
    assert last_column(f"eval one --frames 30 --revision {before}") == ["camB"]
    assert last_column("ghosts one --frame 30 --before 1 --after 1") == ["camA", "close"]
    assert last_column("play --cue cuts --seconds 0,1.5") == ["camA", "close"]
    assert [row[4] for row in cells(run("key ls cuts"))[1:]] == ["camA", "close", "-"]
    assert cells(run("key summary cuts"))[1][-1].startswith("[0:30 camA] [30:40 close]")

    values = ask("eval one --frames 0,30 --format values --joints camera")["values"]
    assert values == [[[id]] for id in cameras]
    assert [key["value"][0] for key in ask("key ls cuts")["channels"][0]["keys"][:2]] == cameras
    assert [bar["value"] for bar in ask("key summary cuts")["rows"][0]["bars"][:2]] == cameras


def test_a_choice_that_was_deleted_since_it_was_pinned_goes_by_its_id(run, client):
    _, gone = create_cuts(client)
    run("new animation old --like cuts")
    run("layer add old Base")
    run("strip add old --source cuts --pin")
    run("key rm cuts --frame 30")
    run("rm camB --unlink")
    assert f"[0:30 camA] [30:40 {gone}]" in run("key summary old")[1]


def test_tables_name_a_chosen_layer(run, ask, client):
    with client.edit() as edit:
        edit.create_layer("clip", "Takes", child_mode="choice")
        takes = [edit.create_layer("clip", name, parent="Takes") for name in ("One", "Two")]
        edit.set_keys("clip", LAYER_CHOICE, [0, 10], takes, layer="Takes")
    assert [row[4] for row in cells(run("key ls clip --layer Takes"))[1:]] == ["One", "Two"]
    (channel,) = ask("key ls clip --layer Takes")["channels"]
    assert [key["value"][0] for key in channel["keys"]] == takes
    summary = cells(run("key summary clip --layer Takes --range 0:20"))
    assert summary[1][-1] == "[0:10 One] [10:20 Two]"

    run("new animation outer --like clip")
    run("layer add outer Base")
    run("strip add outer --source clip")
    assert not any(id in line for line in run("key summary outer --range 0:20") for id in takes)


def test_ranges_events_and_the_dope_sheet(run, ask):
    run("range add ramp part --range 0:1")
    run("range set ramp part --name whole --range 0:10")
    run("event add ramp step --frame 1")
    run("event set ramp step --frame 4 --payload left")
    run("strip add clip --layer Top --source ramp --named-range whole --start 20")
    assert cells(run("range ls ramp"))[1:] == [["whole", "0:10"]]
    assert cells(run("event ls ramp"))[1] in cells(run("show ramp"))
    assert cells(run("event find clip --range 0:99"))[1:] == [["24", "step", "ramp", "left"]]
    assert cells(run("key summary clip --by all --bucket 16"))[1][-1] == "0 20:30(2)"
    (row,) = ask("key summary clip --layer Top --range 0:25")["rows"]
    assert row["marks"] == [{"range": [20, 20], "key_count": 1, "type": "key"}]
    run("range rm ramp whole")
    run("event rm ramp step")
    shown = ask("show ramp")
    assert (shown["named_ranges"], shown["events"]) == ([], [])


def test_a_scene_is_built_and_described(run, ask, client):
    run("new camera lens --asset 35.usd --property lens 35 --property kind tele")
    run("new material skin")
    run("new drawing-set mouths --drawings A,O")
    run("new object rig --data lens --animation ramp")
    run("new object face --data mouths --parent rig --property location -2,1,0")
    run("new collection cast --objects rig,face")
    run("new scene one --collections cast --camera rig --rate 48 --range 0:96")
    assert positions(client, 8, "one", "face") == [[2, 1, 0]]
    run("set face --material skin")
    assert run("show face")[3:6] == ["carries mouths", "moves with rig", "has the material skin"]
    run("set lens --no-property lens --property shift -0.5")
    assert ask("show lens")["properties"] == {"kind": "tele", "shift": [-0.5]}
    summaries = {row[1]: row[2] for row in cells(run("ls"))}
    assert [summaries[name] for name in ("one", "cast", "mouths")] == [
        "frames 0:96 at 48 fps",
        "2 objects",
        "2 drawings",
    ]
    run("new animation zoom --for camera --additive")
    run("assign lens zoom")
    assert cells(run("slot ls zoom"))[1] == ["Slot", "camera", "-", "yes", "lens"]
    assert ask("show zoom")["additive"]


def test_assigning_says_what_did_not_bind(run, ask, client):
    with client.edit() as edit:
        create_source(edit, "take", {joint_path(j, X): {0: 3} for j in ("hips", "tail")})
        edit.create_object("hero", skeleton=edit.create_skeleton("rig", [Joint("rig:hips")]))
    run("slot add take Spare --exclusive --skeleton rig")
    run("slot set take Spare --label hero --shared")
    run("slot rm take hero")
    revision = client.revision()
    printed = run("assign hero take --pin --joint-namespace rig")
    assert printed[1] == "Bound 1 of 2 channels."
    assert printed[-1].startswith(joint_path("tail", X))
    assert run("binding hero") == printed[1:]
    assert ask("binding hero")["binding"]["bound_count"] == 1
    take = client.get_data_block("take").id
    assert client.get_data_block("hero").animation == Reference(take, revision)
    run("unassign hero")
    assert client.get_data_block("hero").animation is None


def test_play_on_both_clocks(run, ask):
    cues = "--cue clip --cue ramp time=1 fade=0.25 loop location=2,0,0 --format positions"
    result = ask(f"play {cues} --seconds 0.5,1.125,1.5")
    assert [pose[0][0] for pose in result["positions"]] == pytest.approx([-1, 2, 4])
    assert run(f"play {cues} --seconds 0.5")[1].split()[:3] == ["0.5", "Slot", "-1.0000"]
    poses = [*map(json.loads, run("play --cue clip --real-time 50 --until 0.1 --json"))]
    assert {pose["matrices"][0][0][3] for pose in poses} == {-1}
    assert [pose["time"] >= 0.1 for pose in poses].index(True) == len(poses) - 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("strip add clip --source ramp", "3 layers.*--layer"),
        ("strip add clip --layer Top --source gone --end 9", "gone"),
        ("strip add clip --layer Top --pin", "--source"),
        ("strip add clip --layer Top --source clip", "itself"),
        ("strip add clip --layer Top --fade-in soon", "soon"),
        ("strip add clip --layer Top --source ramp --reference-pose idle", "idle"),
        ("strip set clip gone --mute", "gone"),
        ("strip set clip s", "nothing to change"),
        ("strip set clip s --pin", "no source"),
        ("strip move clip s", "--by"),
        ("key set clip location[0] --layer Base --frame 0 --value 1 --visible", "Cover"),
        ("key set clip location[0] --frame 0 --value 1 --only-existing", "needs --visible"),
        ("key set clip location[0] --frame 0 --value 1 --visible --easing in", "--easing"),
        ("set clip --asset a", "no setting --asset"),
        ("set clip --no-property lens", "lens"),
        ("set clip", "nothing to change"),
        ("play --cue clip fade=slow --seconds 0", "slow"),
        ("play --cue clip backward --seconds 0", "backward.*loop"),
        ("play --cue clip --real-time 0", "above 0"),
    ],
)
def test_a_failure_is_one_sentence(cli, client, command, cause):
    with client.edit() as edit:
        edit.create_strip("clip", "Top", "s")
        add_layer(edit, "Cover", {X: 5})
    assert re.search(cause, cli.fails(*command.split()))
    assert client.revision() == edit.result.revision
