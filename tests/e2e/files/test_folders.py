"""Importing a folder."""

import contextlib
import errno
import json
import os
import pty
import signal
import termios

import pytest

import pegbar
from harness import PATIENCE, read_line
from pegbar import convert

from .takes import PNG, Watcher, catalogues, composition, stage, take, write, write_textured, x_at


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mocap").mkdir()
    return tmp_path / "mocap"


def fill(folder, *names):
    """A different take under each name."""
    for speed, name in enumerate(names, 1):
        write(folder / name, take(speed))


def outcomes(result, folder):
    return {str(file.path.relative_to(folder)): file.outcome for file in result.files}


def test_subfolders_become_catalogues_and_other_files_are_passed_over(cli, client, folder):
    fill(folder, "take10.bvh", "take2.BVH", "hero/runs/fast.bvh", "Crowd/idle.bvh")
    write(folder / "notes.txt", "HIERARCHY")
    write(folder / "hero/shot.json", "{}")
    write_textured(folder / "props/sail.gltf")
    write(folder / "props/maps/the skin.png", PNG)
    done = cli("import", folder, "--catalogue", "stock", "--tags", "raw", "--json")
    assert done.stderr == ""
    result = json.loads(done.stdout)
    names = ["take2", "take10", "idle", "fast", "slide"]
    assert [each["name"] for each in result["animations"]] == names
    assert (result["warnings"], result["revision"]) == ([], 5)
    places = ["stock", "stock", "stock/Crowd", "stock/hero/runs", "stock/props"]
    assert catalogues(client) == dict(zip(names, places))
    assert client.get_data_block("fast").info.tags == ("raw",)
    assert x_at(client, "fast", 2) == 6


def test_among_several_each_folder_is_a_catalogue_and_a_named_file_counts(client, folder):
    fill(folder, "hero/a.bvh", "crowd/b.bvh", "c.txt")
    client.import_folder(sorted(folder.iterdir()))
    assert catalogues(client) == {"a": "hero", "b": "crowd", "c": ""}


def test_case_38_no_depth_or_dot_hides_a_clip(client, folder):
    fill(folder, "1/a.bvh", "1/2/.3/4/5/6/b.bvh", "1/2/3/4/5/6/7/8/9/10/11/12/c.bvh")
    for _ in range(2):
        client.import_folder(folder)
        assert len(list(client.search("", types="animation"))) == 3
    assert catalogues(client)["b"] == "1/2/.3/4/5/6"


def test_duplicates_are_not_uploaded(server, folder):
    fill(folder, "a.bvh", "b.bvh")
    write(folder / "copies/a again.bvh", take(1))
    write_textured(folder / "sail.gltf")
    write(folder / "maps/the skin.png", PNG)
    watcher = Watcher(server)
    with pegbar.Client(transport=watcher) as client:
        first = client.import_folder(folder)
        assert [file.outcome for file in first.files] == ["created"] * 3 + ["duplicate"]
        assert first.files[-1].data_blocks[0].name == "a"
        assert watcher.pieces.count(take(1).encode()) == 1

        watcher.pieces.clear()
        write(folder / "b.bvh", take(7))
        second = client.import_folder(folder, without_models=True)
        assert watcher.pieces == [take(7).encode()]
        assert [each.name for each in second.animations] == ["b.001"]
        assert client.import_folder(folder).revision == second.revision


def test_a_duplicate_is_not_converted_again(shared, client, folder, monkeypatch):
    for name in ("fbx/maya_anim_linear_7700_ascii.fbx", "abc/cortex_rotatingCube.abc"):
        write(folder / name, (shared / "files" / name).read_bytes())
    write(folder / "box.usda", stage(5))
    assert {file.outcome for file in client.import_folder(folder).files} == {"created"}
    monkeypatch.setattr(convert, "read", lambda path: pytest.fail(f"{path} was read"))
    assert {file.outcome for file in client.import_folder(folder).files} == {"duplicate"}


def test_a_file_that_another_client_imports_meanwhile_goes_in_once(server, client, folder):
    fill(folder, "a.bvh")

    def race(call):
        if call == "ImportFiles":
            client.import_files(folder / "a.bvh")

    with pegbar.Client(transport=Watcher(server, race)) as slower:
        assert outcomes(slower.import_folder(folder), folder) == {"a.bvh": "duplicate"}
    assert list(catalogues(client)) == ["a"]


def test_each_library_has_its_own_duplicates(client, folder):
    fill(folder, "a.bvh")
    with client.edit() as edit:
        edit.create_library("stock")
    client.import_folder(folder)
    (imported,) = client.in_library("stock").import_folder(folder).animations
    assert imported.library == "stock"


def test_each_bad_file_is_named_and_the_rest_go_on(cli, client, folder):
    fill(folder, "a.bvh", "z/z.bvh")
    write(folder / "cut/take.bvh", take()[:-6])
    write(folder / "empty.glb", "")
    write(folder / "broken.usda", "#usda 1.0\ndef {")
    (folder / "gone.bvh").symlink_to("nowhere")
    (folder / "self.bvh").symlink_to("self.bvh")
    os.mkfifo(folder / "pipe.usd")
    bad = ["broken.usda", "empty.glb", "gone.bvh", "pipe.usd", "self.bvh", "cut/take.bvh"]

    done = cli("import", folder, "--json", check=False)
    *lines, last, for_programs = done.stderr.splitlines()
    assert json.loads(for_programs)["reason"] == "INVALID_FILE"
    assert (done.returncode, last) == (1, "pegbar: 6 of 8 could not be imported")
    assert len(lines) == len(bad)
    for line, name in zip(lines, bad):
        assert f'"{folder / name}"' in line
    failed = [each for each in json.loads(done.stdout)["files"] if each["outcome"] == "failed"]
    assert [f"pegbar: {each['reason']}" for each in failed] == lines
    assert list(catalogues(client)) == ["a", "z"]

    write(folder / "cut/take.bvh", take(9))
    again = cli("import", folder, check=False).stdout.splitlines()
    assert again == [
        f'Imported "{folder}/cut/take.bvh": take',
        "Done: 1 file imported, 2 there already, 5 failed (revision 3).",
    ]


def test_a_folder_that_cannot_be_listed_is_a_failure_among_others(client, folder, monkeypatch):
    fill(folder, "locked/a.bvh", "open/b.bvh")
    scandir = os.scandir

    # Permissions would not stop root.
    def refuse(path):
        if path == folder / "locked":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    result = client.import_folder(folder)
    assert outcomes(result, folder) == {"locked": "failed", "open/b.bvh": "created"}
    assert result.failures[0].reason == f'cannot read "{folder}/locked": Permission denied'


def test_links_are_followed_once_and_never_upward(client, folder, tmp_path):
    fill(tmp_path, "mocap/real/a.bvh", "elsewhere/b.bvh", "neighbour/c.bvh")
    (folder / "alias").symlink_to("real")
    (folder / "real/loop").symlink_to(folder)
    (folder / "up").symlink_to("..")
    (folder / "vendor").symlink_to("../elsewhere")
    result = client.import_folder(folder)
    assert outcomes(result, folder) == {"real/a.bvh": "created", "vendor/b.bvh": "created"}


def test_macos_attribute_files_are_passed_over_but_not_a_take_so_named(client, folder):
    fill(folder, "a.bvh", "._real.bvh")
    for name in ("._a.bvh", "__MACOSX/._a.bvh"):
        write(folder / name, b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X")
    assert set(outcomes(client.import_folder(folder), folder)) == {"a.bvh", "._real.bvh"}


def test_odd_names(cli, client, folder):
    latin = os.fsdecode(b"caf\xe9")
    wide = "/".join(["é" * 120] * 5)
    names = [f"{latin}/{latin}.bvh", f"{'n' * 251}.bvh", "two\nlines/a\x1b[2J.bvh", "-x $(y).bvh"]
    fill(folder, *names, f"{wide}/wide.bvh", "d/" * 40 + "deep.bvh")
    done = cli("import", folder)
    assert "\x1b" not in done.stdout
    assert done.stderr.count("A catalogue holds only the first") == 2
    assert catalogues(client) == {
        "caf\ufffd": "caf\ufffd",
        "n" * 251: "",
        "a [2J": "two_lines",
        "-x $(y)": "",
        "wide": "/".join(["é" * 120] * 4),
        "deep": "/".join("d" * 32),
    }
    paths = [each["path"] for each in cli.json("import", folder)["files"]]
    assert f"{folder}/caf\\xe9/caf\\xe9.bvh" in paths


def test_a_path_that_openusd_cannot_open_is_told_so(client, folder):
    write(folder / os.fsdecode(b"caf\xe9.usda"), stage(1))
    (failure,) = client.import_folder(folder).failures
    assert failure.reason.startswith(f'cannot import "{folder}/caf\\xe9.usda": OpenUSD opens only')


def test_a_layer_that_another_file_composes_is_a_part_of_that(client, folder):
    write(folder / "shot.usda", composition("parts/middle.usda"))
    write(folder / "parts/middle.usda", composition("./anim.usda"))
    write(folder / "parts/anim.usda", stage(5))
    write(folder / "parts/prop.usda", stage(3))
    first = client.import_folder(folder)
    assert outcomes(first, folder) == {
        "shot.usda": "created",
        "parts/anim.usda": "part",
        "parts/middle.usda": "part",
        "parts/prop.usda": "created",
    }
    assert f'a part of "{folder}/shot.usda"' in first.files[1].reason
    assert client.import_folder(folder).files[0].outcome == "duplicate"

    write(folder / "parts/anim.usda", stage(8))
    assert client.import_folder(folder).files[0].outcome == "refreshed"
    assert x_at(client, first.animations[0].id, 10) == 8


NAMING = """
def "Ball" (
    clips = {dictionary default = {
        asset[] assetPaths = [@./clip.usda@]
        double2[] active = [(0, 0)]
        string primPath = "/box"
    }}
    variants = {string take = "a"}
    variantSets = "take"
)
{
    asset board = @./named.usda@
    variantSet "take" = {
        "a" (references = @./chosen.usda@</box>) {
        }
        "b" (references = @./spare.usda@</box>) {
        }
    }
}
"""


def test_a_stage_that_another_names_but_does_not_compose_is_imported(client, folder):
    write(folder / "shot.usda", stage(1) + NAMING)
    for reach, name in enumerate(("chosen", "clip", "named", "spare"), 2):
        write(folder / f"{name}.usda", stage(reach))
    assert outcomes(client.import_folder(folder), folder) == {
        "chosen.usda": "part",
        "clip.usda": "part",
        "named.usda": "created",
        "shot.usda": "created",
        "spare.usda": "created",
    }


def test_a_copy_of_what_a_refresh_has_just_replaced_is_imported(client, folder):
    client.import_files(write(folder / "shot.usda", stage(1)))
    write(folder / "shot.usda", stage(2))
    write(folder / "shot_old.usda", stage(1))
    assert [file.outcome for file in client.import_folder(folder).files] == ["refreshed", "created"]


def test_of_layers_that_compose_each_other_one_is_tried(client, folder):
    write(folder / "a.usda", stage(1, "subLayers = [@b.usda@]"))
    write(folder / "b.usda", stage(2, "subLayers = [@a.usda@]"))
    first, second = client.import_folder(folder).files
    assert first.outcome != "part" == second.outcome


def test_it_goes_on_after_a_lost_server(server, folder):
    fill(folder, "a.bvh", "b.bvh", "c.bvh")
    with pegbar.Client(server.address, retry_for=0) as client, pytest.raises(ConnectionError):
        client.import_folder(folder, on_file=lambda file: server.kill())
    server.start()
    with pegbar.Client(server.address) as client:
        result = client.import_folder(folder)
        assert [file.outcome for file in result.files] == ["duplicate", "created", "created"]
        assert list(catalogues(client)) == ["a", "b", "c"]


def test_it_goes_on_after_ctrl_c(cli, client, folder):
    # Their lines overfill the pipe, so it cannot finish before the signal.
    fill(folder, *(f"{'d' * 250}/{'e' * 250}/{n}{'f' * 240}.bvh" for n in range(90)))
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = cli.spawn("import", folder)
    signal.signal(signal.SIGINT, inherited)
    with process:
        assert read_line(process).startswith("Imported")
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130
    assert said.endswith("the same command goes on from there\n")
    assert len(catalogues(client)) < 90
    cli("import", folder)
    assert len(catalogues(client)) == 90


def test_a_terminal_gets_a_bar_that_counts_files(cli, folder):
    fill(folder, "a.bvh", "b.bvh", "c.bvh")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with cli.spawn("import", folder, stderr=terminal) as process:
        os.close(terminal)
        process.communicate(timeout=PATIENCE)
    shown = b""
    with contextlib.suppress(OSError):  # How a terminal reports its end.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert (process.returncode, b" 3/3 " in shown) == (0, True)


def test_what_is_wrong_with_the_whole_command_is_said_once(cli, folder):
    assert "no file there ends in .bvh" in cli("import", folder).stderr
    fill(folder, "a.bvh", "b.bvh")
    assert "absent" in cli.fails("import", folder, folder / "absent")
    assert "nowhere" in cli.fails("import", folder, "--library", "nowhere")
    assert "furlong" in cli.fails("import", folder, "--unit", "furlong")
    assert "one file" in cli.fails("import", folder, "--refresh", "a")
