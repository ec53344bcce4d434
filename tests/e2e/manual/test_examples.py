"""Every page of the manual has examples that a test runs, or a reason to have none."""

import re

import pytest

from files import alembic_archives as abc
from files import fbx_scenes
from files.takes import PNG, composition, stage, take, write, write_textured
from harness import ROOT
from manual.pages import DOCS, examples, read

# The tests that run these pages need more tools, or also check what the examples did.
RUN_ELSEWHERE = {
    "api.md": "clients/test_grpcurl.py",
    "blender-addon.md": "clients/test_blender.py",
    "cpp.md": "core/test_cpp_client.py",
    "cpp-ghosts.md": "core/test_cpp_client.py",
    "cpp-sharing.md": "core/test_cpp_client.py",
    "guide-capture.md": "guides/test_guides.py",
    "guide-game.md": "guides/test_guides.py",
    "guide-server.md": "guides/test_guides.py",
    "guide-shot.md": "guides/test_guides.py",
    "guide-team.md": "guides/test_guides.py",
    "ik.md": "solvers/test_simulation.py",
    "physics.md": "solvers/test_simulation.py",
    "playback.md": "core/test_cpp_client.py",
    "preview.md": "ghosts/test_preview.py",
    "rigs.md": "solvers/test_rig_tools.py",
    "spacetime.md": "solvers/test_adapt.py",
    "tools.md": "tools/test_scope.py",
    "tools-clips.md": "tools/test_clips.py",
    "tools-time.md": "tools/test_timing.py",
}
REASONS_FOR_NONE = {
    "architecture.md": "It describes the code",
    "browser.md": "It is worked with the mouse, as in web/test_browse.py and those beside it",
    "extending.md": "Its steps are changes to the code",
    "operations.md": "Its commands need Docker, systemd or root. tests/packaged runs some of them",
    "performance.md": "Its commands are benchmarks",
    "postgres.md": "Its commands need Docker or a database, as deploy/test_postgres_copying.py has",
    "reliability.md": "Its commands are long runs of tests",
    "testing.md": "Its commands run the tests",
}
# Their commands rightly warn, as of what an export baked, or of a server's first token.
MAY_WARN = {
    "cli-files.md",
    "cli-library.md",
    "cli-sharing.md",
    "export.md",
    "library.md",
    "tools-clean.md",
}
# What a page says that a command prints, as a pattern in which a space is any gap.
PROMISED = {
    "ghosts.md": {"ghosts shot": r"100 1.00 .* 107.5 1.00 .* 108 0.50 "},
    "keying.md": {"key ls": r'"size"\] 0 4 '},
    "library.md": {"# Fails": 'in use by a strip .* "shot"', "users run": "shot animation strip"},
    "model.md": {"eval grow": "location 6.5000 .* scale 6.0000 "},
    "review.md": {
        "diff wave": "forearm.L itself .* Carried along: hand.L",
        "impact wave": "move 1: .* shot version 1 ",
        "explain wave": "Base .* Bend ",
    },
    "strips.md": {"eval shot": "40 .* 10.0000 45 .* 20.0000 50 .* 10.0000 60 .* 30.0000"},
}
CAPTURES = {"capture.bvh": "cmu_02_01_walk.bvh", "dance.bvh": "rokoko_jesse_dance.bvh"}

PAGES = {path.name for path in DOCS.glob("*.md")}
RUN_HERE = sorted(PAGES - RUN_ELSEWHERE.keys() - REASONS_FOR_NONE.keys())


def write_files(folder):
    """What the examples import."""
    write(folder / "take.bvh", take())
    write(folder / "mocap/hero/sprint.bvh", take(2))
    write_textured(folder / "sail.glb")
    write(folder / "maps/the skin.png", PNG)
    write(folder / "shot.usda", stage(1))
    write(folder / "shot_v1.usda", stage(1))
    write(folder / "shot_v2.usda", composition("anim.usda"))
    write(folder / "anim.usda", stage(2))
    cart = abc.xform("cart", [abc.TRANSLATE], [[0, 0, 0], [1, 0, 0]])
    write(folder / "sim.abc", abc.archive(cart))
    slide = {fbx_scenes.T: {0: (0, 0, 0), 10: (1, 0, 0)}}
    fbx_scenes.write(folder / "walk.fbx", [fbx_scenes.Node("box", keys=slide)])


def test_each_page_has_a_tested_example_or_a_reason():
    assert [page for page in RUN_HERE if not examples(page)] == []
    assert RUN_ELSEWHERE.keys() | REASONS_FOR_NONE.keys() | MAY_WARN <= PAGES
    assert PROMISED.keys() <= set(RUN_HERE)
    for page, test in RUN_ELSEWHERE.items():
        assert page in (ROOT / "tests/e2e" / test).read_text(), f"{test} does not read {page}"


@pytest.mark.parametrize("page", RUN_HERE)
def test_the_examples_run_in_order(follower, server, tmp_path, monkeypatch, request, page):
    folder = tmp_path / "work"
    write_files(folder)
    (folder / "studio").symlink_to(server.data)
    for name, file in CAPTURES.items():
        if name in read(page):
            (folder / name).symlink_to(request.getfixturevalue("shared") / "files/bvh" / file)
    monkeypatch.chdir(folder)
    follower.may_warn = page in MAY_WARN
    follower.follow(page)
    for words, pattern in PROMISED.get(page, {}).items():
        said = follower.said_by(words)
        assert re.search(pattern, " ".join(said.split())), said
