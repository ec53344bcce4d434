"""Descriptions of data-blocks, for ls and show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pegbar.cli import output, stack
from pegbar.reader import Reader
from pegbar.records import Channel, DataBlock, Joint, Reference

_OWN_FIELDS = {
    "animation": ("rate", "key_range"),
    "skeleton": ("joint_count", "meters_per_unit", "up_axis"),
    "object": ("skeleton", "rotation_mode", "animation", "slot"),
}


@dataclass(frozen=True)
class Details:
    """A data-block and what is in it, at one revision."""

    revision: int
    block: DataBlock
    contents: stack.Stack
    channels: list[Channel]
    # What the block refers to, and itself.
    names: dict[Reference, str]
    # By skeleton. None unless asked for.
    joints: dict[Reference, list[Joint]] | None


def gather(reader: Reader, block: DataBlock, *, with_joints: bool) -> Details:
    """Reads all that `show` prints. `reader` is fixed at one revision."""
    contents, channels = stack.Stack([], [], []), []
    if block.type == "animation":
        contents = stack.Stack.read(reader, block.id)
        channels = list(reader.list_channels(block.id))
    own = Reference(block.id) if block.type == "skeleton" else block.skeleton
    posed = [slot.skeleton for slot in contents.slots]
    skeletons = [each for each in dict.fromkeys([own, *posed]) if each]
    used = [*skeletons, block.animation] if block.animation else skeletons

    def source(reference: Reference) -> Reader:
        return reader if reference.revision is None else reader.at(reference.revision)

    names = {each: source(each).get_data_block(each.data_block).name for each in used}
    joints = None
    if with_joints:
        joints = {each: list(source(each).list_joints(each.data_block)) for each in skeletons}
    return Details(reader.revision(), block, contents, channels, names, joints)


def fields(block: DataBlock) -> dict[str, Any]:
    """A data-block for JSON, without the fields of other types."""
    names = ("id", "library", "type", "name", "properties", *_OWN_FIELDS.get(block.type, ()))
    return {name: getattr(block, name) for name in names}


def details_json(details: Details, *, with_channels: bool) -> dict[str, Any]:
    """What `show --json` prints."""
    value = {"revision": details.revision, **fields(details.block)}
    if details.block.type == "animation":
        value["slots"] = details.contents.slots
        value["layers"] = [
            {**vars(layer), "channel_count": channels, "key_count": keys}
            for layer, (channels, keys) in zip(details.contents.layers, _totals(details))
        ]
        value["channel_sets"] = details.contents.channel_sets
        if with_channels:
            value["channels"] = details.channels
    if details.joints is not None:
        value["skeletons"] = [
            {"id": skeleton.data_block, "name": details.names[skeleton], "joints": joints}
            for skeleton, joints in details.joints.items()
        ]
    return value


def print_data_blocks(blocks: Iterable[DataBlock]) -> None:
    """Prints a line for each."""
    rows = [(block.type, block.name, _summary(block), block.id) for block in blocks]
    output.table(("TYPE", "NAME", "CONTENTS", "ID"), rows)


def print_details(details: Details, *, with_channels: bool) -> None:
    """What `show` prints for people."""
    block = details.block
    output.say(f'{block.type} "{block.name}": {_summary(block)}')
    output.say(f"id {block.id}, at revision {details.revision}")
    if block.skeleton:
        output.say(f"carries {_name(details, block.skeleton)}")
    if block.animation:
        output.say(f"plays {_name(details, block.animation)}")
    rows = [(path, output.number_list(value)) for path, value in block.properties.items()]
    output.section(("PROPERTY", "VALUE"), rows)
    output.section(
        ("SLOT", "SKELETON"),
        [(slot.label, _name(details, slot.skeleton)) for slot in details.contents.slots],
    )
    contents = details.contents
    layers = zip(contents.layer_rows(details.channels), _totals(details), contents.layer_notes())
    output.section(
        (*stack.LAYER_HEADINGS, "CHANNELS", "KEYS", "NOTES"),
        [(*row, *totals, notes) for row, totals, notes in layers],
    )
    output.section(stack.MASK_HEADINGS, contents.mask_rows())
    output.section(stack.SET_HEADINGS, contents.set_rows())
    if with_channels:
        output.section(stack.CHANNEL_HEADINGS, contents.channel_rows(details.channels))
    for skeleton, joints in (details.joints or {}).items():
        _print_joints(details.names[skeleton], joints)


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


def _name(details: Details, reference: Reference | None) -> str:
    if reference is None:
        return "-"
    pin = "" if reference.revision is None else f" (pinned at revision {reference.revision})"
    return details.names[reference] + pin


def _summary(block: DataBlock) -> str:
    if block.rate is not None:
        keys = f"frames {output.frame_range(block.key_range)}" if block.key_range else "no keys"
        return f"{keys} at {output.number(float(block.rate))} fps"
    if block.joint_count is not None:
        up = f", {block.up_axis.upper()} up" if block.up_axis else ""
        return output.count(block.joint_count, "joint") + up
    return "animated" if block.animation else "not animated"
