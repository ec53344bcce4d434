"""A small library to try things on: a humanoid that walks, runs, jumps and waves, and a ball."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from pegbar._arrays import require_numpy

require_numpy("the demo")

# ruff: noqa: E402
from pegbar.client import Client
from pegbar.demo import ball, clips, humanoid
from pegbar.demo.curves import FRAMES_PER_SECOND
from pegbar.errors import AlreadyExistsError, NotFoundError
from pegbar.records import DataBlock

__all__ = ["Demo", "create_demo"]

_SKELETON = "humanoid"
_CLIPS = {"walk": clips.walk, "run": clips.run, "jump": clips.jump, "wave": clips.wave}
_NAMES = (*_CLIPS, "ball")


@dataclass(frozen=True)
class Demo:
    """The demo's Animations that the library has at `revision`."""

    created: bool
    revision: int
    animations: tuple[DataBlock, ...]


def create_demo(client: Client) -> Demo:
    """Creates the demo in one commit, unless its skeleton is already there.

    Raises `AlreadyExistsError` if something else has one of its names.
    """
    created = not _is_there(client)
    if created:
        try:
            _commit(client)
        except AlreadyExistsError:
            if not _is_there(client):
                raise
            created = False  # Another client got there first.
    revision = client.revision()
    found = []
    for name in _NAMES:
        with suppress(NotFoundError):
            found.append(client.at(revision).get_data_block(f"{client.library}/animation/{name}"))
    return Demo(created, revision, tuple(found))


def _is_there(client: Client) -> bool:
    try:
        names = [
            joint.name for joint in client.list_joints(f"{client.library}/skeleton/{_SKELETON}")
        ]
    except NotFoundError:
        return False
    return names == [joint.name for joint in humanoid.joints()]


def _commit(client: Client) -> None:
    with client.edit("Create the demo") as edit:
        skeleton = edit.create_skeleton(
            _SKELETON, humanoid.joints(), meters_per_unit=1, up_axis="y"
        )
        for name in _NAMES:
            animation = edit.create_animation(name, rate=FRAMES_PER_SECOND)
            edit.create_layer(animation, "Base")
            if name in _CLIPS:
                edit.create_slot(animation, "Body", skeleton=skeleton)
                curves = humanoid.curves(_CLIPS[name]())
            else:
                edit.create_slot(animation, "Ball")
                curves = ball.curves()
            for path, curve in curves.items():
                curve.write(edit, animation, path)
