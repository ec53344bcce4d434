"""Previews: where things are in the pictures, how GIFs are timed, and what is refused."""

import io
import math
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

import pegbar
from harness import PATIENCE, ROOT
from pegbar import GhostOffset, GhostSeries, GhostSettings, Joint, Range, preview
from pegbar.demo import create_demo

# In degrees.
HUES = {"left": 216, "right": 1, "before": 159, "after": 266, "compared": 320, "trail": 37}
ROOT_X = pegbar.joint_path("root", "location[0]")
# Square on, so that a pixel's x is a multiple of the world's.
FLAT = "--view side --elevation 0 --size 600x200 --no-caption"


@pytest.fixture
def run(quick_cli, monkeypatch, tmp_path):
    """Runs a command line in a folder of its own. Returns all that it printed."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return lambda line: "".join(quick_cli(line))


@pytest.fixture
def still(run):
    def draw(line):
        run(f"preview {line} -o out.png")
        with Image.open("out.png") as image:
            return image.convert("RGB")

    return draw


@pytest.fixture
def post(client):
    return create_post(client)


def create_post(client, name="post", rate=10, last=40, up="y"):
    """An upright bone, 4 long with its tip, at x = frame / 2. It has keys every 10 frames."""
    rise = np.eye(3)["xyz".index(up)] * 2
    joints = [Joint("root"), Joint("top", 0, rise.tolist(), tip=rise.tolist())]
    with client.edit() as edit:
        skeleton = edit.create_skeleton(f"bone {up}", joints, up_axis=up)
        animation = edit.create_animation(name, rate=rate)
        edit.create_slot(animation, "Post", skeleton=skeleton)
        edit.create_layer(animation, "Base")
        frames = np.arange(0, last + 1, 10)
        edit.set_keys(animation, ROOT_X, frames, frames / 2, interpolations="linear")
    return edit.result.revision


def move_post(client, frame, x):
    edit = client.edit()
    edit.set_keys("post", ROOT_X, frame, x, interpolations="linear")
    return edit


def where(image, what):
    """The pixels of one hue, or of the figure's dark grey."""
    hue, saturation, value = np.asarray(image.convert("HSV")).astype(float).transpose(2, 0, 1)
    if what == "figure":
        return (value < 150) & (saturation < 90)
    return (np.abs((hue * 360 / 255 - HUES[what] + 180) % 360 - 180) < 14) & (
        saturation > 75 - 60 * (what in ("before", "after"))
    )


def columns(mask, least=4):
    """The middle of each run of columns that have some of the mask."""
    edges = np.diff(np.concatenate([[0], mask.sum(axis=0) >= least, [0]]))
    return (np.flatnonzero(edges > 0) + np.flatnonzero(edges < 0)) / 2


def places(image, what):
    return columns(where(image, what))


def extent(mask, axis):
    """Along x for axis 0, and y for 1."""
    found = np.flatnonzero(mask.any(axis=axis))
    return found[0], found[-1]


def read_gif(path):
    with Image.open(path) as gif:
        assert gif.info["loop"] == 0
        pairs = [
            (each.convert("RGB"), each.info["duration"]) for each in ImageSequence.Iterator(gif)
        ]
    return tuple(zip(*pairs))


def test_ghosts_stand_on_their_frames_and_fade(post, still):
    image = still(f"post --frame 20 --before 2 --after 1 --step 8 --no-trails {FLAT}")
    (figure,), (far, near), (after,) = (places(image, w) for w in ("figure", "before", "after"))
    assert image.size == (600, 200)
    assert np.diff([far, near, figure, after]) == pytest.approx([after - figure] * 3, abs=1.5)
    # Eight frames take it as far as it is tall, with its tip.
    top, bottom = extent(where(image, "figure"), 1)
    assert bottom - top == pytest.approx(after - figure, rel=0.06)
    row = np.asarray(image)[(top + 3 * bottom) // 4].sum(axis=1)
    assert row[int(figure)] < row[int(near)] < row[int(far)] < row[0]
    assert len(np.unique(row[int(figure) - 8 : int(figure) + 8])) > 3, "edges are not smoothed"


def test_offsets_move_ghosts(post, still):
    line = f"post --frame 20 --relative-frames 8 --no-trails {FLAT}"
    image = still(f"{line} --offset -12,0,0")
    top, bottom = extent(where(image, "figure"), 1)
    (gap,) = places(image, "after") - places(image, "figure")
    assert gap == pytest.approx(-2 * (bottom - top), rel=0.06)

    image = still(f"{line} --offset -4,0,0 --screen-offset 0.25,0.1")
    assert places(image, "after") - places(image, "figure") == pytest.approx([150], abs=1.5)
    lifted = np.subtract(extent(where(image, "figure"), 1), extent(where(image, "after"), 1))
    assert lifted == pytest.approx([20, 20], abs=2)


def test_a_comparison_has_its_own_colour_and_a_stale_ghost_is_hollow(client, post, still):
    move_post(client, 20, 14).commit()
    image = still(f"post --frame 20 --compare-revision {post} --no-trails {FLAT}")
    top, bottom = extent(where(image, "figure"), 1)
    (gap,) = places(image, "figure") - places(image, "compared")
    assert gap == pytest.approx(bottom - top, rel=0.06)
    legend = still(f"post --frame 20 --compare-revision {post} --size 600x300").crop(
        (0, 275, 600, 300)
    )
    assert where(legend, "compared").sum() > 20

    image = still(f"post --frame 0 --frames 20,30 --lock {post} --no-trails {FLAT} --size 1600x500")
    top, bottom = extent(where(image, "after"), 1)
    across = where(image, "after")[(top + 7 * bottom) // 8][np.newaxis]
    stale_left, stale_right, fresh = columns(across, 1)
    assert stale_right - stale_left < 20 < fresh - stale_right


def test_drafts_are_drawn(server, client, post, still):
    options = preview.Options(frame=20, ghosts=GhostSeries(frames=[30]), trails=(), caption=False)
    image = preview.draw(client.at(draft=move_post(client, 20, 19)), "post", options)
    assert places(image, "figure") > places(image, "after")
    with (
        pegbar.Client(server.address, "ben", timeout=PATIENCE) as ben,
        ben.presence("post") as presence,
        client.watch(with_team=True) as watch,
    ):
        presence.preview(move_post(ben, 20, 14))
        while not any(each.draft for each in client.get_team().presences):
            assert watch.next(PATIENCE)
        image = still(f"post --frame 20 --compare-draft ben --no-trails {FLAT}")
    (gap,) = places(image, "compared") - places(image, "figure")
    assert gap > 100


def test_a_trail_spans_the_range_and_marks_keys(post, still):
    image = still(f"post --frame 0 --range 0:40 --frames 40 --trail top --tips {FLAT}")
    trail = where(image, "trail")
    (end,) = places(image, "after")
    start = columns(where(image, "figure"), 30)[0]
    assert extent(trail, 0) == pytest.approx((start, end), abs=4)
    assert np.mean(extent(trail, 1)) == pytest.approx(extent(where(image, "after"), 1)[0], abs=3)

    image = still(f"post --frame 0 --range 0:40 --no-ghosts --trail root {FLAT} --size 1200x400")
    trail = where(image, "trail")
    start, end = extent(trail, 0)
    marks = columns(where(image, "figure") | trail, 7)
    assert (marks - start) / (end - start) == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.01)


def test_blur_covers_the_way_while_the_shutter_is_open(post, still):
    line = f"post --frame 20 --frames 12,28 --no-trails {FLAT}"
    image = still(f"{line} --shutter 1440 --shutter-phase 720 --shutter-samples 64")
    (before,), (after,) = places(image, "before"), places(image, "after")
    top, bottom = extent(where(image, "after"), 1)
    row = np.asarray(image)[(top + 3 * bottom) // 4, int(before) + 9 : int(after) - 9, 0]
    smear = np.array(extent(row[np.newaxis] < 248, 0)) + int(before) + 9
    assert 12 + 16 * (smear - before) / (after - before) == pytest.approx([20, 24], abs=0.25)
    assert row.min() > 200, "the light of one bone is spread thin"


def test_the_up_axis_is_upright(client, still):
    for up in "yz":
        create_post(client, up, up=up)
    upright = [
        where(still(f"{up} --frame 20 --no-ghosts --no-trails {FLAT}"), "figure") for up in "yz"
    ]
    assert np.ptp(extent(upright[0], 1)) > 150
    assert (upright[0] == upright[1]).all()
    end_on = where(still(f"z --frame 20 --no-ghosts --no-trails --up-axis y {FLAT}"), "figure")
    assert np.ptp(extent(end_on, 1)) < 60


def test_sides_floor_and_shadow(client, still):
    create_demo(client)
    plain = "--no-ghosts --no-trails --no-caption --size 400x400"
    front, back = (still(f"jump --frame 0 {plain} --azimuth {each}") for each in (0, 180))
    for image, sign in ((front, 1), (back, -1)):
        left, right = (np.nonzero(where(image, side))[1].mean() for side in ("left", "right"))
        assert sign * (left - right) > 25
    edge = np.asarray(front)[:, :60, 0]
    assert edge[:200].min() > 250
    assert edge[300:].min() < 230, "there is no grid"

    def shadow(frame):
        image = still(f"ball --frame {frame} {plain} --size 400x800")
        return np.asarray(image)[extent(where(image, "figure"), 1)[1] + 3 :, :, 0].min()

    assert shadow(115) < 200
    assert shadow(115) < shadow(0)


@pytest.mark.parametrize("name", ["jump", "walk", "ball", "cmu_02_04_jump"])
def test_the_default_sums_up_a_clip(client, still, request, name):
    create_demo(client)
    if name.startswith("cmu"):
        client.import_files([request.getfixturevalue("shared") / "files/bvh" / f"{name}.bvh"])
    image = still(f"{name} --no-caption")
    before, after = (where(image, side) for side in ("before", "after"))
    solid = where(image, "figure" if name == "ball" else "right")
    assert extent(before, 0)[0] < 100 < 1100 < extent(after, 0)[1]
    assert np.nonzero(before)[1].mean() < np.nonzero(solid)[1].mean() < np.nonzero(after)[1].mean()
    drawn = before | after | solid | where(image, "trail")
    assert not drawn[[0, -1]].any()
    assert not drawn[:, [0, -1]].any()
    if "jump" in name:
        assert extent(solid, 1)[1] < extent(before, 1)[1] - 40, "the figure is not in the air"


def test_a_scene_with_saved_settings(client, post, still):
    saved = GhostSettings(
        GhostSeries(frames=[0], offset=GhostOffset((2, 0, 0))), name="start", subtrees="a:b"
    )
    with client.edit() as edit:
        cast = [
            edit.create_object(
                name, skeleton="bone y", animation="post", properties={"location": at}
            )
            for name, at in (("a:b", (0, 0, 0)), ("two", (4, 0, 0)))
        ]
        cast.append(edit.create_object("prop", properties={"location": (18, 1, 0)}))
        edit.create_scene("one", edit.create_collection("cast", cast), rate=10, ghosts=saved)
    image = still(f"one --frame 20 --saved start --no-trails {FLAT}")
    (ghost,), (first, second, prop) = places(image, "before"), places(image, "figure")
    assert (np.array([ghost, prop]) - first) / (second - first) == pytest.approx([-2, 2], abs=0.03)
    assert len(places(still(f"one --frame 20 --only two --no-trails {FLAT}"), "figure")) == 1


@pytest.mark.parametrize(
    ("rate", "options", "count", "ticks", "seconds"),
    [
        (10, "--range 0:9", 10, {100}, 1),
        (24, "--range 0:23", 24, {40, 50}, 1),
        (120, "", 11, {30, 40}, 44 / 120),
        (120, "--range 0:11 --speed 0.25", 12, {30, 40}, 0.4),
        (10, "--range 0:40:10", 5, {1000}, 5),
        (10, "--range 50:52", 3, {100}, 0.3),
    ],
)
def test_a_gif_plays_at_real_speed(client, run, rate, options, count, ticks, seconds):
    create_post(client, rate=rate)
    run(f"preview post -o out.gif --size 64x48 {options}")
    pictures, durations = read_gif("out.gif")
    assert (len(pictures), set(durations)) == (count, ticks)
    assert sum(durations) == pytest.approx(1000 * seconds, abs=5)


@pytest.mark.parametrize("keys_only", [False, True])
def test_the_ghosts_of_a_gif_move_with_the_playhead(post, run, keys_only):
    ghosts = "--keys-only" if keys_only else "--step 6"
    line = (
        f"preview post -o out.gif --range 12:18:2 --before 1 --after 1 {ghosts} --no-trails {FLAT}"
    )
    run(f"{line} --camera fixed")
    pictures, _ = read_gif("out.gif")
    found = np.array([[places(p, w)[0] for w in ("before", "figure", "after")] for p in pictures])
    frames = 12 + 6 * (found - found[0, 1]) / (found[-1, 1] - found[0, 1])
    expected = [(10, f, 20) if keys_only else (f - 6, f, f + 6) for f in (12, 14, 16, 18)]
    assert frames == pytest.approx(np.array(expected), abs=0.15)


def test_the_camera_follows_a_long_way(post, run):
    run(f"preview post -o out.gif --range 0:40:5 --no-ghosts --no-trails {FLAT}")
    assert np.ptp([places(each, "figure") for each in read_gif("out.gif")[0]]) <= 1


def test_a_gif_is_read_in_batches_at_one_revision(client, monkeypatch, tmp_path):
    revision = create_post(client, last=200)
    calls = []
    for name in ("evaluate", "ghosts", "trails", "sample_shutter"):
        method = getattr(pegbar.Reader, name)

        def counted(*arguments, method=method, **keywords):
            calls.append(method)
            return method(*arguments, **keywords)

        monkeypatch.setattr(pegbar.Reader, name, counted)

    def meddle(done, total):
        if done == 1:
            move_post(client, 190, 0).commit()

    shutter = pegbar.Shutter(sample_count=1)
    options = preview.Options(width=64, height=32, shutter=shutter, follow=False)
    written = preview.write(client, "post", tmp_path / "a.gif", options, progress=meddle)
    assert (written.revision, len(written.frames)) == (revision, 201)
    assert len(calls) < 50
    for name, reader in (("same", client.at(revision)), ("other", client)):
        preview.write(reader, "post", tmp_path / f"{name}.gif", options)
    first, same, other = ((tmp_path / f"{n}.gif").read_bytes() for n in ("a", "same", "other"))
    assert first == same != other


def test_an_interrupted_gif_leaves_the_old_file(client, post, tmp_path):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    path = tmp_path / "out" / "old.gif"
    path.parent.mkdir()
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        preview.write(client, "post", path, preview.Options(width=64), progress=interrupt)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", ["set", "跳ぶ 🦊 قفز e\u0301", "W" * 200])
def test_any_name_is_drawn_and_stored(client, run, name):
    create_post(client, name)
    run(f"preview {shlex.quote(name)} -o out.png --size 300 --store")
    run(f"preview-image get {shlex.quote(name)} back.png")
    with Image.open(io.BytesIO(client.get_preview(name).image)) as image:
        assert image.width == 300
        assert np.asarray(image)[:18, :100].min() < 128, "there is no title"


@pytest.mark.parametrize("parent", [None, 0])
def test_a_camera_among_the_joints_is_not_framed(client, still, parent):
    post = [Joint("root"), Joint("top", 0, (0, 2, 0), tip=(0, 2, 0))]
    cameras = [Joint("Camera001", parent, (0, 9, 90)), Joint("Camera001.Target", 2, (0, 0, -30))]
    with client.edit() as edit:
        for name, joints in (("alone", post), ("filmed", post + cameras)):
            animation = edit.create_animation(name, rate=10)
            edit.create_slot(
                animation, "Post", skeleton=edit.create_skeleton(f"{name} rig", joints)
            )
            edit.create_layer(animation, "Base")
            edit.set_keys(animation, ROOT_X, [0, 10], [0, 5])
    alone, filmed = (still(f"{name} --no-caption --size 200") for name in ("alone", "filmed"))
    assert alone.tobytes() == filmed.tobytes()


def test_what_never_moves_is_drawn(client, still):
    with client.edit() as edit:
        edit.create_object("prop")
    image = still("prop --size 200x200 --no-caption")
    assert places(image, "figure") == pytest.approx([100], abs=1)


def test_bad_input_is_refused_and_writes_nothing(client, post, cli, run, tmp_path):
    with client.edit() as edit:
        edit.create_collection("nobody", [])
    for line, cause in {
        "post -o out.jpg": "must end in .png or .gif",
        "post": "-o/--output",
        "gone -o out.png": '"gone"',
        "nobody -o out.png": "no joints or objects",
        "post -o nowhere/out.png": 'cannot write "nowhere/out.png"',
        "post -o out.png --size big": "not a size",
        "post -o out.png --size 9000x100": "width must be from 32 to 4096",
        "post -o out.png --frame nan": "finite",
        "post -o out.png --range 9:1": "ends before it starts",
        "post -o out.png --trail tail": '"tail"',
        "post -o out.png --saved none": 'no saved ghost settings "none"',
        "post -o out.png --no-ghosts --before 1": "--before does not go with --no-ghosts",
        "post -o out.gif --frame 3": "write a PNG",
        "post -o out.gif --range 0:40:0.1": "at most 50 pictures a second",
        "post -o out.gif --range 0:100000": "at most 5000 pictures",
    }.items():
        assert cause in cli.fails("preview", *line.split())
    assert not list((tmp_path / "work").iterdir())
    for field, value in (("speed", 0), ("view", "below"), ("range", Range(0, math.inf))):
        with pytest.raises(pegbar.InvalidValueError):
            preview.Options(**{field: value})


def test_only_drawing_needs_pillow(post, run):
    source = str(ROOT / "clients/python/src")
    script = f"import sys; sys.path.insert(0, {source!r}); sys.modules['PIL'] = None\n"
    script += "from pegbar.cli import main; sys.exit(main())"
    listed, drawn = (
        subprocess.run(
            [sys.executable, "-c", script, *words],
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        for words in (["ls"], ["preview", "post", "-o", "out.png"])
    )
    assert (listed.returncode, drawn.returncode) == (0, 1)
    assert re.fullmatch(r"pegbar: .*needs Pillow.*pip install.*\n", drawn.stderr)


@pytest.mark.usefixtures("run")
def test_the_manual(follower, tmp_path):
    (tmp_path / "work/docs/images").mkdir(parents=True)
    follower.follow("preview.md")
    with (
        Image.open("docs/images/jump.png") as drawn,
        Image.open(ROOT / "docs/images/jump.png") as kept,
    ):
        assert drawn.size == kept.size
        assert (where(drawn, "right") != where(kept, "right")).mean() < 0.001


def test_the_legend_names_a_joint_of_a_stage_by_the_end_of_its_path(client):
    def picture(joint):
        with client.edit() as edit:
            skeleton = edit.create_skeleton(f"bone {len(joint)}", [Joint(joint, tip=(0, 1, 0))])
            animation = edit.create_animation(f"slide {len(joint)}")
            edit.create_slot(animation, skeleton=skeleton)
            edit.create_layer(animation, "Base")
            edit.set_keys(animation, pegbar.joint_path(joint, "location[0]"), [0, 10], [0, 2])
        image = preview.draw(
            client, animation, preview.Options(trails=[joint], width=400, height=200)
        )
        return image.crop((0, 150, 400, 200)).tobytes()

    assert picture("/set/hero/Skeleton:hips/spine") == picture("spine") != picture("neck")
