"""Bad input gets a status and a sentence that names the cause, and changes nothing."""

import math

import pytest

import pegbar
from harness import PATIENCE
from pegbar import Range
from scenes import bvh, create_slide, gltf, names, write, x_at

NAN, INF = math.nan, math.inf
CODES = {
    pegbar.InvalidFileError: "INVALID_ARGUMENT",
    pegbar.InvalidPathError: "INVALID_ARGUMENT",
    pegbar.InvalidValueError: "INVALID_ARGUMENT",
    pegbar.NotFoundError: "NOT_FOUND",
    pegbar.AlreadyExistsError: "ALREADY_EXISTS",
    pegbar.LimitExceededError: "OUT_OF_RANGE",
}
NOT_FINITE = "(?i)finite|nan"


@pytest.fixture
def refused(client):
    """Checks that an action fails as given, and that the server goes on with nothing stored."""
    revision = create_slide(client)

    def check(action, error, cause):
        with pytest.raises(error, match=cause) as caught:
            action()
        assert caught.value.code == CODES[error]
        assert (client.revision(), names(client), x_at(client, 10)) == (revision, ["slide"], 10)

    return check


FILES = {
    "empty.bvh": ("", "empty\\.bvh.*empty"),
    "header.bvh": (bvh()[:90], "header\\.bvh.*(end|cut)"),
    "row.bvh": (bvh(9)[:-14], "row\\.bvh.*(end|cut|row|line)"),
    "nan.bvh": (bvh().replace("2.000", "nan"), "nan\\.bvh.*(number|finite)"),
    "cut.gltf": (gltf()[:200], "cut\\.gltf.*(JSON|cut)"),
    "cut.glb": (b"glTF\2\0\0\0\xff\0\0\0\x80\0\0\0JSON{", "cut\\.glb.*(end|cut|bytes)"),
    "lonely.gltf": (gltf("absent.bin"), "lonely\\.gltf.*absent\\.bin"),
    "picture.png": (b"\x89PNG\r\n\x1a\n" + bytes(40), "picture\\.png.*BVH"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_bad_file_takes_the_good_ones_with_it(client, refused, tmp_path, name):
    contents, cause = FILES[name]
    files = [write(tmp_path / "good.bvh", bvh()), write(tmp_path / name, contents)]
    refused(lambda: client.import_files(files), pegbar.InvalidFileError, cause)


READS = {
    "animation": (lambda c: c.evaluate("glide", 0), pegbar.NotFoundError, "glide"),
    "joint": (lambda c: c.evaluate("slide", 0, targets="tail"), pegbar.NotFoundError, "tail"),
    "slot": (lambda c: c.evaluate("slide", 0, slot="Hat"), pegbar.NotFoundError, "Hat"),
    "channel": (lambda c: c.get_keys("slide", "scale"), pegbar.NotFoundError, "scale"),
    "followed": (
        lambda c: c.stream_ghosts("glide", 0).next(PATIENCE),
        pegbar.NotFoundError,
        "glide",
    ),
    "nan frame": (lambda c: c.evaluate("slide", [1, NAN]), pegbar.InvalidValueError, NOT_FINITE),
    "nan playhead": (lambda c: c.ghosts("slide", NAN), pegbar.InvalidValueError, NOT_FINITE),
    "endless": (lambda c: c.evaluate("slide", Range(0, INF)), pegbar.InvalidValueError, NOT_FINITE),
    "backwards": (lambda c: c.evaluate("slide", Range(5, 1)), pegbar.InvalidValueError, "range"),
    "negative step": (
        lambda c: c.evaluate("slide", Range(1, 5, -1)),
        pegbar.InvalidValueError,
        "step",
    ),
    "far frame": (lambda c: c.evaluate("slide", 2e9), pegbar.LimitExceededError, "frame"),
    "far second": (lambda c: c.evaluate("slide", seconds=1e8), pegbar.LimitExceededError, "frame"),
    "long range": (
        lambda c: c.stream_poses("slide", Range(0, 1e8)),
        pegbar.LimitExceededError,
        "100",
    ),
    "tiny step": (
        lambda c: c.evaluate("slide", Range(0, 1, 1e-300)),
        pegbar.LimitExceededError,
        "100",
    ),
    "many ghosts": (
        lambda c: c.ghosts("slide", 0, before=1000, after=25),
        pegbar.LimitExceededError,
        "1,?024",
    ),
    "negative ghosts": (
        lambda c: c.ghosts("slide", 0, before=-1),
        pegbar.InvalidValueError,
        "ghost|before",
    ),
}


@pytest.mark.parametrize("name", READS)
def test_a_bad_read(client, refused, name):
    read, error, cause = READS[name]
    refused(lambda: read(client), error, cause)


def key(path="location[0]", frames=1, values=1, **settings):
    return lambda edit: edit.set_keys("slide", path, frames, values, **settings)


EDITS = {
    "layer": (key(layer="Top"), pegbar.NotFoundError, "Top"),
    "path": (key('pose.bones["arm'), pegbar.InvalidPathError, "quote"),
    "width": (key("location", values=(1, 2)), pegbar.InvalidValueError, "3"),
    "nan value": (key(values=NAN), pegbar.InvalidValueError, NOT_FINITE),
    "nan frame": (key(frames=NAN), pegbar.InvalidValueError, NOT_FINITE),
    "nan handle": (key(left_handles=[-1, NAN]), pegbar.InvalidValueError, "(?i)finite|handle"),
    "huge value": (key(values=1e39), pegbar.InvalidValueError, NOT_FINITE),
    "far key": (key(frames=-2e9), pegbar.LimitExceededError, "frame"),
    "disorder": (key(frames=[2, 1], values=[0, 0]), pegbar.InvalidValueError, "frame"),
    "far move": (lambda e: e.move_keys("slide", offset=1e9), pegbar.LimitExceededError, "frame"),
    "influence": (
        lambda e: e.create_layer("slide", "Top", influence=NAN),
        pegbar.InvalidValueError,
        "influence",
    ),
    "rate": (lambda e: e.create_animation("still", rate=0), pegbar.InvalidValueError, "rate"),
    "taken name": (lambda e: e.create_animation("slide"), pegbar.AlreadyExistsError, "slide"),
    "long name": (lambda e: e.create_animation("x" * 1025), pegbar.LimitExceededError, "1,?024"),
    "escape": (lambda e: e.create_animation("a\x1b[2J"), pegbar.InvalidValueError, "control"),
    "cycle": (
        lambda e: e.create_skeleton("loop", [pegbar.Joint("a", 1), pegbar.Joint("b", 0)]),
        pegbar.InvalidValueError,
        "parent",
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_bad_edit_is_refused_as_a_draft_and_as_a_commit(client, refused, name):
    add, error, cause = EDITS[name]
    edit = client.edit()
    edit.create_animation("fine")
    add(edit)
    refused(lambda: client.at(draft=edit).evaluate("slide", 0), error, cause)
    refused(edit.commit, error, cause)
