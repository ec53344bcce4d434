"""USD files that are misnamed, saved oddly or damaged, and readers that are missing."""

import hashlib
import subprocess
import sys
import zipfile

import pytest
from pxr import Sdf

import pegbar
from harness import ROOT
from pegbar import convert

from .converted import channels_of, mutations, refusal
from .usd_stages import write, xform

BOX = xform("Box", "double translateX.timeSamples = {0: 1, 10: 2}")


def crate_of(text, folder):
    Sdf.Layer.FindOrOpen(str(text)).Export(str(folder / "crate.usdc"))
    return (folder / "crate.usdc").read_bytes()


def zipped(path, name, data, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr(name, data)
    return path


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (b"#usda 1.0", "USD"),
        (b"PXR-USDC", "USD"),
        (b"Kaydara FBX Binary  \0", "FBX"),
        (b"; FBX 7.4.0 project file", "FBX"),
        (b"; Saved by hand\r\n\r\nFBXHeaderExtension:  {", "FBX"),
        (b"Ogawa\xff", "Alembic"),
        (b"\x89HDF\r\n\x1a\n", "Alembic"),
        (b"HIERARCHY", None),
        (b"PK\3\4", None),
        (b"", None),
    ],
)
def test_formats_are_known_by_their_contents(tmp_path, start, expected):
    (tmp_path / "file.bvh").write_bytes(start)
    assert convert.format_of(tmp_path / "file.bvh") == expected


def test_only_an_archive_that_starts_with_a_layer_is_usd(tmp_path):
    assert convert.format_of(zipped(tmp_path / "a.zip", "scene.usda", "#usda 1.0")) == "USD"
    assert "not an FBX, USD or Alembic" in refusal(zipped(tmp_path / "b.usdz", "a.txt", "a"))


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a shot [ü].usda", "utf-8-sig"),
        ("wide.USDA", "utf-16"),
        ("shot.bak", "utf-8"),
        ("crate.usda", "crate"),
    ],
)
def test_a_layer_is_read_whatever_its_name_and_encoding(tmp_path, name, form):
    box = write(tmp_path / "box.usda", BOX)
    clean = write(tmp_path / "clean.usda", "", "subLayers = [@./box.usda@]")
    text = clean.read_text().replace("\n", "\r\n")
    data = crate_of(clean, tmp_path) if form == "crate" else text.encode(form)
    (tmp_path / name).write_bytes(data)
    converted = convert.read(tmp_path / name)
    assert list(channels_of(converted.message, "/Box")["location[0]"].keys.values) == [1, 2]
    assert converted.digest == hashlib.sha256(data + box.read_bytes()).hexdigest()


def test_a_package_counts_once_in_its_digest(tmp_path):
    path = zipped(tmp_path / "shot.zip", "shot.usda", "#usda 1.0\n(subLayers = [@./box.usda@])")
    with zipfile.ZipFile(path, "a") as archive:
        archive.write(write(tmp_path / "other.usda", BOX), "box.usda")
    converted = convert.read(path)
    assert [each.name for each in converted.message.stage.objects] == ["/Box"]
    assert converted.digest == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('def Xform "Box" {\n  double3 = (1, 2\n}', "bad.usda:7:"),
        (xform("Box", "double translateX.timeSamples = {0: 1, 2: nan}"), '"/Box" has a number'),
        (xform("Box", "double translateX.timeSamples = {0: 1, 2e9: 2}"), "beyond frame"),
        ('def Material "Paint" {}', "holds no transforms"),
        ('def "Lost" (references = @./lost.usda@) {}', "lost.usda"),
        ('def Skeleton "S" {\nuniform token[] joints = ["A/B", "A"]\n}', '"A/B" before its parent'),
    ],
)
def test_a_bad_layer_is_refused_with_the_cause(tmp_path, body, cause):
    assert cause in refusal(write(tmp_path / "bad.usda", body))


def test_a_bad_package_is_refused_with_the_cause(tmp_path):
    text = write(tmp_path / "box.usda", BOX).read_bytes()
    path = zipped(tmp_path / "box.usdz", "box.usda", text, zipfile.ZIP_DEFLATED)
    assert "compressed" in refusal(path)
    whole = zipped(path, "box.usda", text).read_bytes()
    path.write_bytes(whole.replace(b"10: 2", b"10: 3"))
    assert "CRC" in refusal(path)
    path.write_bytes(whole[:100])
    assert "cut short" in refusal(path)


def test_a_damaged_crate_does_not_take_the_caller_down(tmp_path):
    whole = crate_of(write(tmp_path / "box.usda", BOX), tmp_path)
    path = tmp_path / "damaged.usdc"
    path.write_bytes(whole[: len(whole) // 2])
    refusal(path)
    refused = 0
    for data in mutations(whole, seed=1, count=8):
        path.write_bytes(data)
        try:
            assert convert.read(path).message.stage.objects
        except pegbar.InvalidFileError:
            refused += 1
    assert refused


def test_a_crash_of_the_reader_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "pxr.py").write_text("import os\nos.kill(os.getpid(), 9)")
    monkeypatch.syspath_prepend(tmp_path)
    assert "usd-core crashed" in refusal(write(tmp_path / "box.usda", BOX))


@pytest.mark.parametrize(
    ("variable", "value", "reader", "cause"),
    [
        ("PEGBAR_CONVERT_SECONDS", "1", "import time\ntime.sleep(600)", "not finished after 1 s"),
        ("PEGBAR_CONVERT_MIB", "300", "bytearray(400 << 20)", "needs over 300 MiB"),
    ],
)
def test_a_reader_that_runs_away_is_stopped(tmp_path, monkeypatch, variable, value, reader, cause):
    (tmp_path / "pxr.py").write_text(reader)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv(variable, value)
    path = write(tmp_path / "box.usda", BOX)
    said = refusal(path)
    assert cause in said
    assert variable in said
    monkeypatch.setenv(variable, "lots")
    with pytest.raises(pegbar.InvalidValueError, match=variable):
        convert.read(path)


def test_bad_text_or_a_bad_name_leaves_an_older_file_as_it_was(tmp_path):
    for name, cause in (("old.usdc", "old.usdc"), ("old.usda", "must end in .usdc or .usdz")):
        (tmp_path / name).write_text("old")
        with pytest.raises(pegbar.InvalidFileError, match=cause):
            convert.write_usd(b"#usda 1.0\ndef {", tmp_path / name)
        assert (tmp_path / name).read_text() == "old"


BARE = """
import sys
sys.path.insert(0, sys.argv[1])
sys.modules.update(dict.fromkeys(["numpy", "pxr", "ufbx"]))
from pegbar import InvalidFileError, convert
for path in sys.argv[2:]:
    try:
        convert.read(path)
    except InvalidFileError as error:
        print(error)
"""


def test_a_missing_reader_gives_the_line_that_installs_it(tmp_path):
    starts = {"usd-core": b"#usda 1.0", "ufbx": b"; FBX", "numpy": b"Ogawa"}
    for package, start in starts.items():
        (tmp_path / package).write_bytes(start)
    command = [sys.executable, "-c", BARE, ROOT / "clients/python/src", *starts]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert [line.split("`")[1] for line in lines] == [f"pip install {each}" for each in starts]
