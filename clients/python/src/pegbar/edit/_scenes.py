"""Edits of what a scene is made of, besides Objects."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

from pegbar import _encode, _ghost_queries
from pegbar._encode import OptionalSpan, Properties, Rate, References
from pegbar.edit._data_blocks import DataBlockEdits
from pegbar.ghost_settings import GhostSettings
from pegbar.records import Drawing, Reference
from pegbar.v1 import data_block_pb2, ghost_settings_pb2, reference_pb2


class SceneEdits(DataBlockEdits):
    """The methods of `Edit` for Cameras, Materials, Drawing sets, Collections and Scenes."""

    def create_camera(
        self,
        name: str,
        *,
        asset: str = "",
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Camera, to be an Object's `data`. `asset` says where the real one is kept."""
        return self._create(name, properties, id, camera=data_block_pb2.Camera(asset=asset))

    def update_camera(self, camera: str, *, asset: str) -> None:
        """Changes where the real camera is kept."""
        values = data_block_pb2.DataBlock(camera=data_block_pb2.Camera(asset=asset))
        self._update(camera, values, {"camera.asset": asset})

    def create_material(
        self,
        name: str,
        *,
        asset: str = "",
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Material. `asset` says where the real one is kept."""
        return self._create(name, properties, id, material=data_block_pb2.Material(asset=asset))

    def update_material(self, material: str, *, asset: str) -> None:
        """Changes where the real material is kept."""
        values = data_block_pb2.DataBlock(material=data_block_pb2.Material(asset=asset))
        self._update(material, values, {"material.asset": asset})

    def create_drawing_set(
        self,
        name: str,
        drawings: Iterable[str | Drawing] = (),
        *,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates the cels of a 2D layer, from drawings or just their names."""
        return self._create(name, properties, id, drawing_set=_drawing_set(drawings))

    def update_drawing_set(self, drawing_set: str, *, drawings: Iterable[str | Drawing]) -> None:
        """Replaces all the drawings."""
        values = data_block_pb2.DataBlock(drawing_set=_drawing_set(drawings))
        self._update(drawing_set, values, {"drawing_set.drawings": drawings})

    def create_collection(
        self,
        name: str,
        objects: References = (),
        *,
        children: References = (),
        rig: str | Reference | None = None,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Collection of Objects, and of other Collections as its `children`."""
        return self._create(
            name, properties, id, collection=self._collection(objects, children, rig)
        )

    def update_collection(
        self,
        collection: str,
        *,
        objects: References | None = None,
        children: References | None = None,
        rig: str | Reference | None = None,
    ) -> None:
        """Replaces all its Objects, or all its children. A `rig` of "" takes it away."""
        values = data_block_pb2.DataBlock(
            collection=self._collection(objects or (), children or (), rig)
        )
        fields = {
            "collection.objects": objects,
            "collection.children": children,
            "collection.rig": rig,
        }
        self._update(collection, values, fields)

    def create_scene(
        self,
        name: str,
        collections: References = (),
        *,
        rate: Rate = 24,
        range: OptionalSpan = (),
        camera: str | Reference | None = None,
        ghosts: GhostSettings | Iterable[GhostSettings] = (),
        rig: str | Reference | None = None,
        properties: Properties | None = None,
        id: str | None = None,
    ) -> str:
        """Creates a Scene. `camera` is an Object whose data is a Camera.

        `ghosts` are settings that a call for ghosts may then give by their name.
        """
        scene = self._scene(collections, rate, range, camera, rig)
        scene.ghosts.extend(self._ghosts(name, ghosts))
        return self._create(name, properties, id, scene=scene)

    def update_scene(
        self,
        scene: str,
        *,
        collections: References | None = None,
        rate: Rate | None = None,
        range: OptionalSpan | None = None,
        camera: str | Reference | None = None,
        ghosts: GhostSettings | Iterable[GhostSettings] | None = None,
        rig: str | Reference | None = None,
    ) -> None:
        """Changes a Scene. `range` of () and a `camera` or `rig` of "" take them away.

        `ghosts` replace all its saved settings.
        """
        values = data_block_pb2.DataBlock(
            scene=self._scene(collections or (), rate, range, camera, rig)
        )
        values.scene.ghosts.extend(self._ghosts(scene, ghosts or ()))
        fields = {
            "scene.collections": collections,
            "scene.rate": rate,
            "scene.range": range,
            "scene.camera": camera,
            "scene.ghosts": ghosts,
            "scene.rig": rig,
        }
        self._update(scene, values, fields)

    def _collection(
        self, objects: References, children: References, rig: str | Reference | None
    ) -> data_block_pb2.Collection:
        return data_block_pb2.Collection(
            objects=self._references(objects, "object"),
            children=self._references(children, "collection"),
            rig=self._reference(rig, "rig"),
        )

    def _scene(
        self,
        collections: References,
        rate: Rate | None,
        range: OptionalSpan | None,
        camera: str | Reference | None,
        rig: str | Reference | None,
    ) -> data_block_pb2.Scene:
        return data_block_pb2.Scene(
            rate=None if rate is None else _encode.rate(rate),
            range=_encode.optional_span(range),
            collections=self._references(collections, "collection"),
            camera=self._reference(camera, "object"),
            rig=self._reference(rig, "rig"),
        )

    def _ghosts(
        self, scene: str, values: GhostSettings | Iterable[GhostSettings]
    ) -> list[ghost_settings_pb2.GhostSettings]:
        def numbered(reference: Reference) -> Reference:
            whole = dataclasses.replace(reference, data_block=reference.data_block or scene)
            return dataclasses.replace(reference, version=self._numbered(whole, "scene").version)

        given = [values] if isinstance(values, GhostSettings) else values
        return [_ghost_queries.settings(each, numbered) for each in given]

    def _references(self, values: References, type: str) -> list[reference_pb2.Reference]:
        given = [values] if isinstance(values, (str, Reference)) else values
        return [self._reference(each, type) or reference_pb2.Reference() for each in given]


def _drawing_set(drawings: Iterable[str | Drawing]) -> data_block_pb2.DrawingSet:
    given = [drawings] if isinstance(drawings, str) else drawings
    cels = [Drawing(each) if isinstance(each, str) else each for each in given]
    return data_block_pb2.DrawingSet(
        drawings=[data_block_pb2.Drawing(name=cel.name, asset=cel.asset) for cel in cels]
    )
