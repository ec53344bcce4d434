"""The client's and the command's side of imports, exports and models."""

import hashlib
import io
import json
import os
import re
import shlex
import zipfile

import pytest

import pegbar
from pegbar.cli import main
from pegbar.demo import create_demo
from sharing.relay import Relay

from .takes import PNG, Watcher, stage, take, write, write_textured, x_at


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def here(tmp_path):
    return tmp_path / "work"


@pytest.fixture
def run(quick_cli):
    """What a command line prints with --json."""
    return lambda line: json.loads(quick_cli(f"{line} --json").out)


@pytest.fixture
def demo(client):
    create_demo(client)


def test_a_named_file_goes_in_again_unless_duplicates_are_skipped(run, quick_cli, client, here):
    write(here / "a.bvh", take())
    run("import a.bvh")
    assert run("import a.bvh")["animations"][0]["name"] == "a.001"
    skipped = run("import a.bvh --skip-duplicates")
    assert (skipped["animations"], skipped["files"][0]["outcome"]) == ([], "duplicate")
    assert quick_cli("import a.bvh --skip-duplicates").out.startswith('Already have "a.bvh": a')
    assert client.revision() == 2


def test_an_import_records_where_it_came_from(run, quick_cli, client, here):
    digest = hashlib.sha256(write(here / "a.bvh", take()).read_bytes()).hexdigest()
    run("import ./a.bvh --unit CM --up-axis Z")
    origin = client.get_data_block("animation/a").info.origin
    assert (origin.path, origin.digest) == (str(here / "a.bvh"), digest)
    assert run("info a")["origin"]["digest"] == digest
    assert re.search(f"imported from +{here}/a.bvh", quick_cli("show a").out)
    assert "1 joint, Z up, in cm" in quick_cli("ls").out
    found = client.find_imports([*(f"{n:064x}" for n in range(1500)), digest])
    assert {key: block.name for key, block in found.items()} == {digest: "a"}


@pytest.mark.parametrize("name", ["sail.gltf", "sail.glb"])
def test_images_go_into_the_model_which_can_be_saved_and_dropped(run, client, here, name):
    write_textured(here / name)
    write(here / "maps/the skin.png", PNG)
    assert run(f"import {name}")["warnings"] == []
    run("model get sail out.glb")
    model = (here / "out.glb").read_bytes()
    assert PNG in model
    kept = {"digest": hashlib.sha256(model).hexdigest(), "size": len(model)}
    assert run("show sail")["model"] == kept
    run("model rm sail")
    with pytest.raises(pegbar.NotFoundError):
        client.get_model("sail")
    assert client.at(1).get_model("sail") == model


@pytest.mark.parametrize("uri", ["absent.png", "../private.png", "link.png", "{here}/private.png"])
def test_an_image_that_is_missing_or_elsewhere_is_only_a_warning(server, here, uri):
    file = write_textured(here / "inbox/sail.gltf", uri.format(here=here))
    (here / "inbox/link.png").symlink_to(write(here / "private.png", PNG))
    watcher = Watcher(server)
    with pegbar.Client(transport=watcher) as client:
        result = client.import_files(file)
    assert PNG not in watcher.pieces
    assert len(result.animations) == 1
    assert any(".png" in warning for warning in result.warnings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_resaved_gltf_file_still_brings_its_buffer(client, here, encoding):
    file = write_textured(here / "sail.gltf")
    file.write_bytes(file.read_text().replace('"sail"', '"voilé"').encode(encoding))
    client.import_files(file)
    assert client.evaluate("slide", seconds=1)["voilé"][0, 0, 3] == 2


def test_without_models_no_image_is_sent(server, here):
    write(here / "maps/the skin.png", PNG)
    watcher = Watcher(server)
    with pegbar.Client(transport=watcher) as client:
        result = client.import_files(write_textured(here / "sail.glb"), without_models=True)
    assert (result.skeletons[0].model, result.warnings) == (None, ())
    assert PNG not in watcher.pieces


def test_a_stage_is_refreshed_by_its_path_or_by_name(run, quick_cli, client, here):
    write(here / "shot.usda", stage(5))
    listed = quick_cli("import shot.usda").out
    assert "a cache, frames 0:10" in listed
    assert re.search("^collection +shot", listed, re.MULTILINE)
    assert "the cache " in quick_cli("strip ls shot").out
    (cache,) = client.search("", kinds="cache")
    assert client.get_data_block("animation/shot").info.origin.cache == cache.data_block.id

    write(here / "shot.usda", stage(6))
    assert quick_cli(f"import {here}/shot.usda").out.startswith("Refreshed from")
    assert x_at(client, "animation/shot", 10) == 6
    write(here / "v3.usda", stage(7))
    assert run("import v3.usda --refresh animation/shot")["files"][0]["outcome"] == "refreshed"
    assert x_at(client, "animation/shot", 10) == 7


def test_stages_whose_paths_differ_only_in_bad_bytes_stay_apart():
    first, second = (pegbar._sources.origin(os.fsdecode(name)) for name in (b"\xe8", b"\xe9"))
    assert first != second
    long = [pegbar._sources.origin(f"/{start}" + "/é" * 3000) for start in "ab"]
    assert long[0] != long[1]
    assert len(long[0].encode()) <= 4096


def test_a_slot_moves_with_its_parent(run, quick_cli, client):
    run("new animation shot")
    run("slot add shot Cart")
    run("slot set shot Slot --parent Cart")
    run("slot add shot Lamp --parent Slot")
    run("layer add shot Base")
    run("key set shot location --slot Cart --layer Base --frame 0 --value 3,0,0")
    assert client.evaluate("shot", 0, format="world_positions")["Lamp"].tolist() == [[3, 0, 0]]
    run("new animation copy --like shot")
    for name in ("shot", "copy"):
        slot, cart, lamp = client.list_slots(name)
        assert (slot.parent, cart.parent, lamp.parent) == (cart.id, "", slot.id)
    for command in ("slot ls", "show"):
        assert re.search("^Lamp .* Slot$", quick_cli(f"{command} shot").out, re.MULTILINE)
    run("slot set shot Slot --parent ''")
    assert not next(client.list_slots("shot")).parent


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.GLB", b"glTF"),
        ("a.gltf", b"{"),
        ("a.bvh", b"HIERARCHY"),
        ("a.usd", b"#usda"),
        ("a.usda", b"#usda"),
        ("a.usdc", b"PXR-USDC"),
        ("a.usdz", b"PK"),
    ],
)
def test_the_extension_chooses_the_format_over_both_transports(
    run, demo, server, here, name, start
):
    report = run(f"export walk {name}")
    written = (here / name).read_bytes()
    assert written.startswith(start)
    assert (report["size"], report["revision"]) == (len(written), 1)
    (here / name).unlink()
    assert run(f"export walk {name} --server http://{server.http_address}") == report
    assert (here / name).read_bytes() == written
    assert [file.name for file in here.iterdir()] == [name]
    assert zipfile.is_zipfile(name) == name.endswith("z")


def test_the_report_is_printed(run, quick_cli, demo):
    (clip,) = run("export walk a.bvh")["clips"]
    printed = quick_cli("export walk a.bvh")
    assert clip["baked_count"] > 0
    worst = clip["position_error"]
    assert worst["size"] > 0
    assert re.search(
        f"^walk .* {worst['size']:.2g} \\({worst['target']}, ", printed.out, re.MULTILINE
    )


def test_animations_or_named_ranges_are_the_clips_of_one_file(run, demo):
    def clips(options):
        return [(each["name"], each["seconds"]) for each in run(f"export {options}")["clips"]]

    assert [name for name, _ in clips("walk run jump a.glb")] == ["walk", "run", "jump"]
    assert clips("walk run a.glb --range 0:15 --clip-names A,B") == [("A", 0.5), ("B", 0.5)]
    run("range add walk left --range 0:15")
    run("range add walk right --range 15:21")
    assert clips("walk a.glb --all-ranges") == [("left", 0.5), ("right", 0.2)]
    assert clips("walk a.bvh --named-ranges right") == [("right", 0.2)]


def test_every_option_reaches_the_server(run, demo, client, here):
    run(
        "export walk a.glb --slot Body --joints head --subtree hand.L --rate 12 --filter --loop "
        "--start-frame 3 --unit cm --up-axis y --source-unit 0.5 --source-up-axis Z --range 2:20"
    )
    clip = pegbar.ExportClip("walk", range=(2, 20))
    settings = {"joints": "head", "subtrees": "hand.L", "rate": 12, "filter": True, "loop": True}
    settings |= {"start_frame": 3, "unit": 0.01, "up_axis": "y"}
    settings |= {"source_unit": 0.5, "source_up_axis": "z"}

    def export(without=None):
        file = io.BytesIO()
        client.export(
            clip, file, format="glb", **{k: settings[k] for k in settings if k != without}
        )
        return file.getvalue()

    assert export() == (here / "a.glb").read_bytes()
    for name in settings:
        assert export(without=name) != export(), name


def test_the_past_a_draft_and_a_handle_export(run, demo, client, here):
    run("export ball before.usda")
    draft = client.edit()
    draft.set_keys("ball", "location[2]", 5, 9)
    client.at(draft=draft).export("ball", "draft.usda")
    draft.commit()
    client.animation("ball").export("after.usda")
    run("export ball past.usda --revision 1")
    text = {file.stem: file.read_text() for file in here.iterdir()}
    assert text["before"] == text["past"] != text["after"] == text["draft"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export wlak old.glb", 'did you mean "walk"'),
        ("export walk old.fbx", "end it in .glb"),
        ("export walk absent/old.glb", 'cannot write "absent/old.glb"'),
        ("export walk absent/old.usdz", 'cannot write "absent/old.usdz"'),
        ("export walk run old.bvh", "only glTF"),
        ("export walk ball old.glb", "ball"),
        ("export walk old.glb --unit furlong", "not a unit"),
        ("export walk old.glb --unit -1", "not a unit"),
        ("export walk old.glb --rate fast", "not a frame rate"),
        ("export walk old.glb --rate 0", "rate"),
        ("export walk old.glb --range 9:2", "range"),
        ("export walk old.glb --start-frame nan", "finite"),
        ("export walk old.glb --joints hnad.L", "hand.L"),
        ("export walk old.glb --slot Tail", "Tail"),
        ("export walk old.glb --all-ranges", "no named ranges"),
        ("export walk old.glb --named-ranges intro", "intro"),
        ("export walk old.glb --clip-names a,b", "2 names for 1 clip"),
        ("export walk old.glb --with-model", "model"),
        ("export ball old.glb --unit cm", "unit"),
        ("export walk old.glb --without-links", "for bundles"),
        ("export walk old.pegbar --start-frame 0", "--start-frame is for motion files"),
        ("import old.pegbar --unit cm", "--unit is for motion files"),
        ("import old.glb old.glb --refresh walk", "one file"),
        ("model get humanoid old.glb", "model"),
        ("model rm humanoid", "no model"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_old_file(studio, capfd, here, line, cause):
    write(here / "old.glb", "old")
    status = main([*shlex.split(line), "--server", studio.address])
    printed = capfd.readouterr()
    assert (status, printed.out) == (1, "")
    assert re.fullmatch(f"pegbar: .*{re.escape(cause)}.*\n", printed.err)
    assert {file.name: file.read_text() for file in here.iterdir()} == {"old.glb": "old"}


def test_a_broken_download_starts_again_at_the_same_revision(server, client, demo, here):
    settings = {"rate": 12000, "format": "glb"}
    whole = io.BytesIO()
    client.export("walk", whole, **settings)
    assert whole.tell() > 2 << 20

    def change():
        with client.edit() as edit:
            edit.delete_data_block("walk")

    with Relay(server) as relay, pegbar.Client(relay.address) as far:
        relay.cut_after(whole.tell() - 1000, change)
        assert far.export("walk", "a.glb", **settings).revision == 1
        assert relay.cuts == 1
    assert (here / "a.glb").read_bytes() == whole.getvalue()


def test_an_export_warns_once_and_only_of_what_was_not_asked_for(client, quick_cli, run):
    create_demo(client)
    with client.edit() as edit:
        for clip in ("walk", "run"):
            edit.create_event(clip, "step", 4)
    line = "export walk run clips.glb --rate 10"
    assert len(run(line)["warnings"]) == 6
    printed = quick_cli(line)
    assert printed.err == "pegbar: warning: walk, run: Left out 1 event.\n"
    assert "The worst distance of walk, run lies between samples" in printed.out
    assert quick_cli(f"{line} --events events.json").err == ""
    assert "cannot hold their curves" in quick_cli("export walk walk.glb").err


def test_an_export_replaces_any_file_but_the_one_that_its_clip_came_from(client, cli, run, here):
    origin, other = write(here / "take.bvh", take()), write(here / "other.bvh", "old")
    (here / "link.bvh").symlink_to(origin)
    run("import take.bvh")
    run("publish take")
    assert "give --overwrite" in cli.fails("export", "take", "link.bvh", "--version", 1)
    for reader in (client, client.within(pegbar.Reference("animation/take", version=1))):
        with pytest.raises(pegbar.AlreadyExistsError, match=r"imported from.*overwrite=True"):
            reader.export("take", "take.bvh")
    assert origin.read_text() == take()

    run("export take other.bvh --range 0:1")
    run("export take take.bvh --range 0:1 --overwrite")
    assert origin.read_text() == other.read_text() != take()
    client.export("take", origin, overwrite=True)
    assert "Frames: 3" in origin.read_text()


def test_a_model_does_not_replace_the_file_that_it_came_in(cli, run, here):
    write_textured(here / "sail.glb")
    write(here / "maps/the skin.png", PNG)
    run("import sail.glb")
    whole = (here / "sail.glb").read_bytes()
    assert "give --overwrite" in cli.fails("model", "get", "sail", "sail.glb")
    assert (here / "sail.glb").read_bytes() == whole
    run("model get sail sail.glb --overwrite")
    assert (here / "sail.glb").read_bytes() != whole
