"""What the library holds and what changes to it did, as plain values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from typing import TYPE_CHECKING

from pegbar.errors import InvalidValueError
from pegbar.modifiers import Modifier
from pegbar.rigs import Control, Node
from pegbar.selector import MaskEntry, Selector
from pegbar.tools import JointMap, Measurement, SolverReport

if TYPE_CHECKING:  # Ghost settings hold references.
    from pegbar.ghost_settings import GhostSettings


@dataclass(frozen=True)
class Reference:
    """A use of a data-block. It follows the head, unless one of the other fields says when.

    Attributes:
        data_block: An address on the way in, and always an id on the way out.
        revision: Pinned to how it was after this commit.
        version: Pinned to the published version with this number. A name will do on the way in,
            and is looked up when the reference is used.
        latest: Follows the newest version that is "published" and not retired, or "approved".
        state: Pinned to a frozen state, such as `Version.state`.
    """

    data_block: str
    revision: int | None = None
    version: int | str | None = None
    latest: str | None = None
    state: str | None = None

    def __post_init__(self) -> None:
        whens = (self.revision, self.version, self.latest, self.state)
        if sum(when is not None for when in whens) > 1:
            raise InvalidValueError("give a reference one of revision, version, latest and state")

    @property
    def follows_head(self) -> bool:
        """Whether it means the data-block as it is now."""
        return self == Reference(self.data_block)


@dataclass(frozen=True)
class Origin:
    """The file from which a data-block was imported.

    Attributes:
        path: Where the importing client had it.
        digest: What tells it from other files.
        cache: For what a stage became, the id of its cache.
        meters_per_unit: The file's unit, or 0 if it is unknown.
        up_axis: The file's, or "".
    """

    path: str
    digest: str
    cache: str = ""
    meters_per_unit: float = 0
    up_axis: str = ""


@dataclass(frozen=True)
class Model:
    """The GLB that a Skeleton came in: its SHA-256, and its size in bytes."""

    digest: str
    size: int


@dataclass(frozen=True)
class Info:
    """How a data-block is filed. None of it changes a result, or is part of a version.

    Attributes:
        catalogue: A path such as "hero/locomotion".
        tags: They come back sorted, and each once whatever its letter case.
        description: For people.
        author: "" on the way in means the author of the commit.
        kind: For an Animation, "clip", "pose", "snippet" or "cache". "" means a clip.
        preview_frame: The frame that shows it best.
        preview: On the way out, the SHA-256 of its preview image, or "".
        origin: On the way out, set if an import made it.
    """

    catalogue: str = ""
    tags: Sequence[str] = ()
    description: str = ""
    author: str = ""
    kind: str = ""
    preview_frame: float | None = None
    preview: str = ""
    origin: Origin | None = None


@dataclass(frozen=True)
class Drawing:
    """One cel of a Drawing set. `asset` says where the real one is kept."""

    name: str
    asset: str = ""


@dataclass(frozen=True)
class DataBlock:
    """A named thing in a library. Fields that its `type` lacks are None."""

    id: str
    library: str
    type: str
    name: str
    properties: dict[str, tuple[float, ...] | str]
    info: Info = Info()
    create_time: datetime | None = None
    # A fake user keeps it from a purge, and is not counted.
    user_count: int = 0
    fake_user: bool = False
    # 0 if it is unpublished.
    newest_version: int = 0
    # It stands in for a data-block of an absent library, and holds nothing.
    placeholder: bool = False
    # What it takes each property and field from that it does not set itself.
    overrides: Reference | None = None
    # What it plays, if anything. `slot` is an id.
    animation: Reference | None = None
    slot: str | None = None
    joint_namespace: str | None = None
    # Animations and Scenes.
    rate: Fraction | None = None
    # Animations. `key_range` is None without keys.
    key_range: tuple[float, float] | None = None
    additive: bool | None = None
    # Skeletons. 0 and "" mean unknown.
    joint_count: int | None = None
    meters_per_unit: float | None = None
    up_axis: str | None = None
    model: Model | None = None
    # The joints that are set to be parts of a body, such as "hips", by part.
    body_parts: dict[str, str] | None = None
    # Objects.
    skeleton: Reference | None = None
    rotation_mode: str | None = None
    parent: Reference | None = None
    parent_joint: str | None = None
    data: Reference | None = None
    active_material: Reference | None = None
    # Objects, Collections and Scenes.
    rig: Reference | None = None
    # Rigs.
    nodes: tuple[Node, ...] | None = None
    controls: tuple[Control, ...] | None = None
    # Cameras and Materials.
    asset: str | None = None
    # Drawing sets.
    drawings: tuple[Drawing, ...] | None = None
    # Collections.
    objects: tuple[Reference, ...] | None = None
    children: tuple[Reference, ...] | None = None
    # Scenes.
    range: tuple[float, float] | None = None
    collections: tuple[Reference, ...] | None = None
    camera: Reference | None = None
    ghosts: tuple[GhostSettings, ...] | None = None


@dataclass(frozen=True)
class Joint:
    """One joint. Its local matrix is offset · T · R · S, and what is empty is neutral.

    Attributes:
        name: Unique within the skeleton.
        parent: The position of an earlier joint, or None for a root.
        location: Rest T.
        rotation: Rest R, as (w, x, y, z).
        scale: Rest S.
        rotation_mode: An Euler order such as "xyz", "quaternion" or "axis_angle".
        offset: The top three rows of a fixed matrix, as 12 numbers.
        tip: Where the bone ends, in the joint's own space.
    """

    name: str
    parent: int | None = None
    location: Sequence[float] = ()
    rotation: Sequence[float] = ()
    scale: Sequence[float] = ()
    rotation_mode: str = ""
    offset: Sequence[float] = ()
    tip: Sequence[float] = ()


@dataclass(frozen=True)
class Slot:
    """One thing that an Animation animates.

    `users` has the ids of up to 1,000 that play it. `parent` is the id of the slot that it moves
    with where the Animation is evaluated by itself, or "".
    """

    id: str
    label: str
    type: str
    skeleton: Reference | None
    is_shared: bool
    users: tuple[str, ...]
    user_count: int
    parent: str = ""
    rig: Reference | None = None


@dataclass(frozen=True)
class Layer:
    """One sheet of an Animation's stack.

    `parent` (a layer or a Meta strip) and `chosen_child` are ids, as are the slots and sets in
    `mask`. No `parent` means the top level, and no `chosen_child` the lowest.
    """

    id: str
    name: str
    mix_mode: str
    influence: float
    mute: bool
    protect: bool
    mask: tuple[MaskEntry, ...]
    rotation_blend: str
    parent: str
    child_mode: str
    chosen_child: str


@dataclass(frozen=True)
class Channel:
    """One channel, without its keys. `layer`, `strip` and `slot` are ids.

    A layer's own channel has "" for `strip`, a key group's for `layer`, and a layer's or a strip's
    own for `slot`. `id_type` is the type of what an ID chooser chooses.
    """

    path: str
    kind: str
    width: int
    extrapolation: str
    smoothing: str
    euler_order: str
    modifiers: tuple[Modifier, ...]
    round_to_integer: bool
    id_type: str
    layer: str
    strip: str
    slot: str
    key_count: int
    key_range: tuple[float, float]


@dataclass(frozen=True)
class ChannelSet:
    """A selector with a name, kept in an Animation. Its slot is an id."""

    id: str
    name: str
    channels: Selector


@dataclass(frozen=True)
class UnboundChannel:
    """A channel that moves nothing. `reason` is a sentence for people."""

    path: str
    reason: str


@dataclass(frozen=True)
class BindingReport:
    """How an Animation's channels fit what plays them. `unbound` has at most 1,000."""

    channel_count: int
    bound_count: int
    unbound: tuple[UnboundChannel, ...]


@dataclass(frozen=True)
class EditResult:
    """What one edit did.

    Attributes:
        id: That of what it created, or "".
        key_count: How many keys it set, changed or deleted.
        binding: If it assigned an Animation, or gave an Animation strip its source or mappings.
        deviation: For a merge, bake, extraction or reduction, the largest difference measured.
        ids: The data-blocks that an edit of the library made, moved or changed, up to 50,000.
        id_count: How many there were.
        version: The number of the version that it published, or 0.
        measurements: What a tool measured, by name.
        solver: How near a tool came that solves for something.
        joint_map: The joints that a mirror or a retargeting paired.
    """

    id: str
    key_count: int
    binding: BindingReport | None = None
    deviation: float = 0
    ids: tuple[str, ...] = ()
    id_count: int = 0
    version: int = 0
    measurements: Mapping[str, Measurement] = field(default_factory=dict)
    solver: SolverReport | None = None
    joint_map: JointMap | None = None


@dataclass(frozen=True)
class CommitResult:
    """A new revision, with a result for each edit."""

    revision: int
    results: tuple[EditResult, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class UndoResult:
    """A new revision, and the commit that it took back."""

    revision: int
    undone_revision: int
    message: str


@dataclass(frozen=True)
class RedoResult:
    """A new revision, and the message of the commit that is back."""

    revision: int
    message: str
