"""Uploading and importing."""

import struct

import pytest

import pegbar
from scenes import GLTF_BUFFER, bvh, gltf, names, write, x_at, xs


def glb(document):
    text = document.encode() + b" " * (-len(document) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


def test_identical_skeletons_are_shared_and_taken_names_get_a_suffix(client, tmp_path):
    first = client.import_files(write(tmp_path / "take.bvh", bvh()))
    second = client.import_files(
        [write(tmp_path / "a/take.bvh", bvh(5)), write(tmp_path / "b/take.bvh", bvh(7, arm=2))]
    )
    assert second.revision == first.revision + 1
    assert [(a.name, a.key_range) for a in second.animations] == [
        ("take.001", (0, 4)),
        ("take.002", (0, 6)),
    ]
    assert second.skeletons[0].id == first.skeletons[0].id != second.skeletons[1].id
    assert names(client, "skeleton") == ["take", "take.001"]
    (slot,) = client.list_slots("take.001")
    assert slot.skeleton == pegbar.Reference(first.skeletons[0].id)


def test_a_large_file_goes_in_pieces_and_reports_progress(watched, spy, tmp_path):
    file = write(tmp_path / "long.bvh", bvh(130_000))
    size = file.stat().st_size
    reports = []
    watched.import_files(file, progress=lambda *report: reports.append(report))
    sent = [len(request.data) for request in spy.requests("UploadPiece")]
    assert sent == [2 << 20, 2 << 20, size - (4 << 20)]
    assert reports == [(2 << 20, size), (4 << 20, size), (size, size)]
    assert x_at(watched, 129_999, "long") == 129_999


@pytest.mark.parametrize(("name", "pack"), [("box.gltf", str), ("box.glb", glb)])
def test_buffers_beside_a_file_go_with_it(client, tmp_path, name, pack):
    write(tmp_path / "data/the keys.bin", GLTF_BUFFER)
    client.import_files(write(tmp_path / name, pack(gltf("data/the%20keys.bin"))))
    assert xs(client.evaluate("slide", seconds=[0.25, 1])) == [0.5, 2]


@pytest.mark.parametrize(
    "uri", ["../keys.bin", "%2e%2e/keys.bin", "{outside}", "file://{outside}", "link.bin", "folder"]
)
def test_nothing_but_a_regular_file_in_the_same_folder_is_sent(watched, spy, tmp_path, uri):
    outside = write(tmp_path / "keys.bin", GLTF_BUFFER)
    file = write(tmp_path / "inbox/box.gltf", gltf(uri.format(outside=outside)))
    (file.parent / "link.bin").symlink_to(outside)
    (file.parent / "folder").mkdir()
    with pytest.raises(pegbar.InvalidFileError, match=r"box\.gltf"):
        watched.import_files(file)
    assert [request.data for request in spy.requests("UploadPiece")] == [file.read_bytes()]


def test_an_import_is_one_step_to_undo(client, tmp_path):
    client.import_files([write(tmp_path / "a.bvh", bvh()), write(tmp_path / "b.gltf", gltf())])
    assert client.undo().message == "Import 2 files"
    assert names(client) == []
    client.redo()
    assert x_at(client, 2, "a") == 2
