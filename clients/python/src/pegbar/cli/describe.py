"""Descriptions of data-blocks, for ls and show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pegbar import _rig_messages, _units
from pegbar.cli import filing, ghost_options, lookup, markers, output, rigs, stack
from pegbar.errors import LibraryAbsentError
from pegbar.reader import Reader
from pegbar.records import Channel, DataBlock, Joint, Reference
from pegbar.timeline import Event, NamedRange

_COMMON_FIELDS = (
    *("id", "library", "type", "name", "properties", "info", "create_time", "user_count"),
    *("fake_user", "newest_version", "placeholder", "overrides"),
)
_ASSIGNMENT_FIELDS = ("animation", "slot", "joint_namespace")
_OWN_FIELDS = {
    "animation": ("rate", "key_range", "additive"),
    "skeleton": ("joint_count", "meters_per_unit", "up_axis", "model", "body_parts"),
    "object": (
        "skeleton",
        "rotation_mode",
        "parent",
        "parent_joint",
        "data",
        "active_material",
        "rig",
    ),
    "camera": ("asset",),
    "material": ("asset",),
    "drawing_set": ("drawings",),
    "collection": ("objects", "children", "rig"),
    "scene": ("rate", "range", "collections", "camera", "ghosts", "rig"),
}


@dataclass(frozen=True)
class Details:
    """A data-block and what is in it, at one revision."""

    revision: int
    block: DataBlock
    contents: stack.Stack
    channels: list[Channel]
    named_ranges: list[NamedRange]
    events: list[Event]
    # What the block refers to, and itself.
    names: lookup.Names
    # By skeleton. None unless asked for.
    joints: dict[Reference, list[Joint]] | None


def gather(reader: Reader, block: DataBlock, *, with_joints: bool) -> Details:
    """Reads all that `show` prints. `reader` is fixed at one revision."""
    contents, channels, ranges, events = stack.Stack([], [], [], []), [], [], []
    if block.type == "animation" and not block.placeholder:
        contents = stack.Stack.read(reader, block.id)
        channels = list(reader.list_channels(block.id))
        ranges = list(reader.list_named_ranges(block.id))
        events = list(reader.list_events(block.id))
    own = Reference(block.id) if block.type == "skeleton" else block.skeleton
    posed = [slot.skeleton for slot in contents.slots]
    skeletons = [each for each in dict.fromkeys([own, *posed]) if each]
    related = [each for _, references in _relations(block) for each in references]
    related += [slot.rig for slot in contents.slots if slot.rig]
    names = lookup.read_names(reader, [*skeletons, *related, *stack.sources(contents.strips)])
    joints = None
    if with_joints:
        joints = {each: _joints(reader, each) for each in skeletons}
    return Details(reader.revision(), block, contents, channels, ranges, events, names, joints)


def _joints(reader: Reader, skeleton: Reference) -> list[Joint]:
    """Empty for a placeholder."""
    try:
        return list(lookup.reader_for(reader, skeleton).list_joints(skeleton.data_block))
    except LibraryAbsentError:
        return []


def _relations(block: DataBlock) -> list[tuple[str, list[Reference]]]:
    """What it refers to, each with the words that `show` puts in front."""
    joint = f"the joint {block.parent_joint} of " if block.parent_joint else ""
    relations: dict[str, list[Reference | None]] = {
        "overrides": [block.overrides],
        "carries": [block.skeleton, block.data],
        f"moves with {joint}".strip(): [block.parent],
        "has the material": [block.active_material],
        "has the rig": [block.rig],
        "holds": [*(block.objects or ()), *(block.children or ()), *(block.collections or ())],
        "has the camera": [block.camera],
        "plays": [block.animation],
    }
    return [(words, [*filter(None, used)]) for words, used in relations.items() if any(used)]


def fields(block: DataBlock) -> dict[str, Any]:
    """A data-block for JSON, without the fields of other types."""
    assignment = _ASSIGNMENT_FIELDS if block.animation or block.type == "object" else ()
    names = (*_COMMON_FIELDS, *_OWN_FIELDS.get(block.type, ()), *assignment)
    value = {name: getattr(block, name) for name in names}
    if block.nodes is None:
        return value
    return value | _rig_messages.to_json(block.nodes, block.controls or ())


def details_json(details: Details, *, with_channels: bool) -> dict[str, Any]:
    """What `show --json` prints."""
    value = {"revision": details.revision, **fields(details.block)}
    if details.block.type == "animation":
        value["slots"] = details.contents.slots
        value["layers"] = [
            {**vars(layer), "channel_count": channels, "key_count": keys}
            for layer, (channels, keys) in zip(details.contents.layers, _totals(details))
        ]
        value["strips"] = details.contents.strips
        value["channel_sets"] = details.contents.channel_sets
        value["named_ranges"] = details.named_ranges
        value["events"] = details.events
        if with_channels:
            value["channels"] = details.channels
    if details.joints is not None:
        value["skeletons"] = [
            {"id": skeleton.data_block, "name": details.names[skeleton], "joints": joints}
            for skeleton, joints in details.joints.items()
        ]
    return value


def print_data_blocks(reader: Reader, blocks: Iterable[DataBlock]) -> None:
    """Prints a line for each."""
    rows = [
        (
            block.type,
            lookup.short_address(reader, block),
            _summary(block),
            output.users(block.user_count, fake_user=block.fake_user),
            block.newest_version or "-",
            block.id,
        )
        for block in blocks
    ]
    output.table(("TYPE", "NAME", "CONTENTS", "USERS", "VERSION", "ID"), rows)


def print_details(details: Details, *, with_channels: bool) -> None:
    """What `show` prints for people."""
    block = details.block
    output.say(f'{block.type} "{block.name}": {_summary(block)}')
    output.say(f"id {block.id}, at revision {details.revision}")
    output.say(_standing(block))
    for words, references in _relations(block):
        output.say(f"{words} {', '.join(lookup.spell(each, details.names) for each in references)}")
    output.section(("INFO", "VALUE"), filing.rows(block))
    parts = [(part, joint or "-") for part, joint in (block.body_parts or {}).items()]
    output.section(("BODY PART", "JOINT"), parts)
    output.section(("DRAWING", "ASSET"), [(each.name, each.asset) for each in block.drawings or ()])
    rows = [
        (path, value if isinstance(value, str) else output.number_list(value))
        for path, value in block.properties.items()
    ]
    output.section(("PROPERTY", "VALUE"), rows)
    rigs.print_rig(block)
    saved = [row for each in block.ghosts or () for row in ghost_options.rows(each)]
    output.section(ghost_options.HEADINGS, saved)
    contents = details.contents
    slots = [(slot.label, lookup.spell(slot.skeleton, details.names)) for slot in contents.slots]
    output.section(*stack.with_parents(("SLOT", "SKELETON"), slots, contents.slots, details.names))
    notes = contents.layer_notes(details.channels)
    layers = zip(contents.layer_rows(details.channels), _totals(details), notes)
    output.section(
        (*stack.LAYER_HEADINGS, "CHANNELS", "KEYS", "NOTES"),
        [(*row, *totals, note) for row, totals, note in layers],
    )
    strips = [strip for strip in contents.strips if not stack.is_plain(strip)]
    output.section(stack.STRIP_HEADINGS, contents.strip_rows(strips, details.names))
    output.section(stack.MASK_HEADINGS, contents.mask_rows())
    output.section(stack.SET_HEADINGS, contents.set_rows())
    output.section(markers.RANGE_HEADINGS, markers.range_rows(details.named_ranges))
    output.section(markers.EVENT_HEADINGS, markers.event_rows(details.events))
    if with_channels:
        output.section(stack.CHANNEL_HEADINGS, contents.channel_rows(details.channels))
    for skeleton, joints in (details.joints or {}).items():
        _print_joints(details.names[skeleton], joints)


def _standing(block: DataBlock) -> str:
    text = f"in the library {block.library}, with {output.count(block.user_count, 'user')}"
    if block.fake_user:
        text += " and a fake user"
    return text + (
        f"; the newest version is {block.newest_version}" if block.newest_version else ""
    )


def _print_joints(skeleton: str, joints: Sequence[Joint]) -> None:
    rows = [
        (
            joint.name,
            "-" if joint.parent is None else joints[joint.parent].name,
            output.number_list(joint.location or (0, 0, 0)),
            joint.rotation_mode or "quaternion",
        )
        for joint in joints
    ]
    output.section((f"JOINT OF {skeleton}", "PARENT", "LOCATION", "ROTATION MODE"), rows)


def _totals(details: Details) -> list[tuple[int, int]]:
    """The count of channels and of keys in each layer."""
    channels = Counter(channel.layer for channel in details.channels)
    keys: Counter[str] = Counter()
    for channel in details.channels:
        keys[channel.layer] += channel.key_count
    return [(channels[layer.id], keys[layer.id]) for layer in details.contents.layers]


def _summary(block: DataBlock) -> str:
    if block.placeholder:
        return f"a placeholder, missing from the library {block.library}"
    if block.overrides is not None:
        return "an override"
    if block.rate is not None:
        span = block.key_range or block.range
        empty = "no keys" if block.type == "animation" else "no range"
        frames = f"frames {output.frame_range(span)}" if span else empty
        additive = ", additive" if block.additive else ""
        cache = "a cache, " if block.info.kind == "cache" else ""
        return f"{cache}{frames} at {output.number(float(block.rate))} fps{additive}"
    if block.joint_count is not None:
        up = f", {block.up_axis.upper()} up" if block.up_axis else ""
        unit = f", in {_units.spell(block.meters_per_unit)}" if block.meters_per_unit else ""
        model = ", with a model" if block.model else ""
        return output.count(block.joint_count, "joint") + up + unit + model
    if block.nodes is not None:
        controls = output.count(len(block.controls or ()), "control")
        return f"{output.count(len(block.nodes), 'node')}, {controls}"
    if block.drawings is not None:
        return output.count(len(block.drawings), "drawing")
    if block.objects is not None:
        within = f", {output.count(len(block.children), 'collection')}" if block.children else ""
        return output.count(len(block.objects), "object") + within
    return ("animated" if block.animation else "not animated") + (
        f", from {block.asset}" if block.asset else ""
    )
