"""glTF files that spell their paths, numbers and versions in the less usual ways."""

import json

import pytest

import pegbar

from .takes import PNG, write, write_textured


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("maps\\skin.png", "maps/skin.png"),
        ("./gone/../maps/skin.png ", "maps/skin.png"),
        ("肌\u3000色.png", "肌\u3000色.png"),
    ],
)
def test_an_image_is_found(client, tmp_path, uri, name):
    write_textured(tmp_path / "sail.gltf", uri)
    write(tmp_path / name, PNG)
    assert client.import_files(tmp_path / "sail.gltf").warnings == ()


@pytest.mark.parametrize("uri", ["..\\skin.png", "maps\\..\\..\\skin.png", "..%5Cskin.png"])
def test_backslashes_do_not_lead_out_of_the_folder(client, tmp_path, uri):
    write_textured(tmp_path / "inbox/sail.gltf", uri)
    write(tmp_path / "skin.png", PNG)
    (warning,) = client.import_files(tmp_path / "inbox/sail.gltf").warnings
    assert "did not come with the file" in warning


def test_indices_may_be_written_as_decimals(client, tmp_path):
    path = tmp_path / "sail.gltf"
    write_textured(path, "skin.png")
    write(tmp_path / "skin.png", PNG)
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert client.import_files(path).warnings == ()
    client.export("slide", tmp_path / "out.gltf", with_model=True)
    written = json.loads((tmp_path / "out.gltf").read_text())
    corners = written["meshes"][0]["primitives"][0]["attributes"]["POSITION"]
    assert written["accessors"][corners]["max"] == [1, 1, 0]


def test_a_later_minor_version_is_read_unless_it_needs_a_later_reader(client, tmp_path):
    def saved(least):
        asset = {"version": "2.1", "minVersion": least}
        return write(tmp_path / "later.gltf", json.dumps({"asset": asset, "nodes": [{}]}))

    assert client.import_files(saved("2.0")).skeletons
    with pytest.raises(pegbar.InvalidFileError, match=r'reader of glTF "2\.1"'):
        client.import_files(saved("2.1"))
