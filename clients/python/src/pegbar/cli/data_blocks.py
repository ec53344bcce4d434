"""The commands new and set, which share each type's options."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar import _enums, _units
from pegbar.cli import arguments, binding, lookup, output, rigs
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.edit import Edit
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.records import DataBlock, Slot

_LIST: dict[str, Any] = {"type": arguments.names, "metavar": "LIST"}

# By the argument of `Edit`'s methods that each stands for.
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "rate": ("--rate", {"metavar": "R", "help": "frames a second, such as 24 or 30000/1001"}),
    "skeleton": ("--skeleton", {"metavar": "S", "help": "the Skeleton that it carries"}),
    "parent": ("--parent", {"metavar": "NAME", "help": "the Object that it moves with"}),
    "parent_joint": ("--parent-joint", {"metavar": "JOINT", "help": "or this joint of that"}),
    "data": ("--data", {"metavar": "NAME", "help": "its Camera or Drawing set"}),
    "active_material": ("--material", {"metavar": "NAME", "help": "its Material"}),
    "rig": ("--rig", {"metavar": "NAME", "help": "the Rig that poses it"}),
    "file": ("--from", {"metavar": "FILE", "help": "a Rig's nodes and controls, as JSON"}),
    "asset": ("--asset", {"metavar": "TEXT", "help": "where the real thing is kept"}),
    "drawings": ("--drawings", {**_LIST, "help": "the names of its cels"}),
    "objects": ("--objects", {**_LIST, "help": "the Objects in it"}),
    "children": ("--children", {**_LIST, "help": "the Collections within it"}),
    "collections": ("--collections", {**_LIST, "help": "the Collections that it shows"}),
    "range": ("--range", {"type": arguments.span, "metavar": "START:END", "help": "its frames"}),
    "camera": ("--camera", {"metavar": "NAME", "help": "an Object whose data is a Camera"}),
    "meters_per_unit": (
        "--unit",
        {"metavar": "UNIT", "help": f"a Skeleton's: {', '.join(_units.METERS)}, or so many meters"},
    ),
    "up_axis": (
        "--up-axis",
        {"type": str.lower, "choices": _enums.UP_AXIS.choices, "help": "a Skeleton's"},
    ),
    "body_parts": (
        "--body-part",
        {
            "nargs": 2,
            "action": "append",
            "metavar": ("PART", "JOINT"),
            "help": 'such as left_foot; a JOINT of "" says that it has none; repeatable',
        },
    ),
}
_FIELDS = {
    "animation": ("rate", "additive"),
    "object": ("skeleton", "parent", "parent_joint", "data", "active_material", "rig"),
    "skeleton": ("meters_per_unit", "up_axis", "body_parts"),
    "camera": ("asset",),
    "material": ("asset",),
    "drawing_set": ("drawings",),
    "collection": ("objects", "children", "rig"),
    "scene": ("collections", "rate", "range", "camera", "rig"),
    "rig": ("file",),
}
_ADDITIVE = ("it holds differences, not poses", "it holds poses")


def register(commands: Commands) -> None:
    """Adds the commands."""
    _register_new(commands.group("new", "create a data-block"))

    examples = """
        pegbar set sword --parent hero --parent-joint hand.R --property location 0,0.1,0
        pegbar set sword --parent ''
        pegbar set humanoid --unit m --up-axis y --body-part left_foot foot.L
    """
    summary = 'change a data-block, with the options of its type; "" takes a reference away'
    parser = commands.add("set", _set, summary, examples)
    parser.add_address()
    _add_options(parser, (*_OPTIONS, "additive"))
    parser.add_argument(
        "--no-property", action="append", default=[], metavar="PATH", help="forget a stored value"
    )
    meaning = "go by the joints' names again"
    parser.add_argument("--no-body-part", action="append", default=[], metavar="PART", help=meaning)


def _register_new(commands: Commands) -> None:
    def add(type: str, summary: str, example: str) -> Parser:
        word = type.replace("_", "-")
        run = _new_animation if type == "animation" else _new
        parser = commands.add(word, run, summary, f"pegbar new {word} {example}")
        parser.add_argument("name", metavar="NAME")
        _add_options(parser, () if type == "rig" else _FIELDS[type])
        parser.set_defaults(type=type)
        return parser

    parser = add("animation", "create one with no layers", "limp --like walk")
    slots = parser.add_mutually_exclusive_group()
    slots.add_argument("--like", metavar="A", help="copy this Animation's rate and slots")
    slots.add_argument(
        "--for",
        dest="slot_type",
        choices=_enums.DATA_BLOCK_TYPE.choices,
        metavar="TYPE",
        help="the type of data-block that plays its one slot; default: object",
    )

    example = "hero --skeleton humanoid --animation walk"
    parser = add("object", "create one, to play an Animation", example)
    parser.add_argument("--animation", metavar="A", help="the Animation that it plays")
    parser.add_argument("--slot", default="", help="which of A's slots, if it has several")

    add("camera", "create one, to be an Object's data", "wide --property lens 24")
    add("material", "create one", "skin --asset materials/skin.mtlx")
    add("drawing_set", "create the cels of a 2D layer", "mouths --drawings A,E,O")
    add("collection", "create a group of Objects", "cast --objects hero,villain")
    add("scene", "create a timeline of Collections", "one --collections cast --range 0:96")
    parser = add("rig", "create a graph that poses what has it", "limbs limbs.json")
    parser.add_argument("file", metavar="FILE", help='its nodes and controls as JSON, or "-"')


def _add_options(parser: Parser, fields: tuple[str, ...]) -> None:
    for field in fields:
        if field == "additive":
            parser.add_switch("--additive", "--not-additive", _ADDITIVE)
        else:
            option, settings = _OPTIONS[field]
            parser.add_argument(option, dest=field, **settings)
    parser.add_argument(
        "--property",
        nargs=2,
        action="append",
        default=[],
        metavar=("PATH", "VALUE"),
        help="a stored value: a list of numbers, or else a name; repeatable",
    )


def _given(args: Namespace) -> dict[str, Any]:
    values = {field: getattr(args, field, None) for field in (*_OPTIONS, "additive")}
    return {field: value for field, value in values.items() if value is not None}


def _properties(args: Namespace) -> dict[str, Any]:
    return {path: arguments.property_value(text) for path, text in args.property}


def _new_animation(client: Client, args: Namespace) -> None:
    like = None if args.like is None else client.get_data_block(args.like, "animation")
    with client.edit(f'Create the animation "{args.name}"') as edit:
        created = edit.create_animation(
            args.name,
            rate=args.rate or (like and like.rate) or 24,
            additive=bool(args.additive),
            properties=_properties(args),
        )
        if like is None:
            edit.create_slot(created, type=args.slot_type)
        else:
            _copy_slots(edit, list(client.list_slots(like.id)), created)
    output.report_commit(args, edit.result, f'Created the animation "{args.name}"', id=created)


def _copy_slots(edit: Edit, slots: list[Slot], animation: str) -> None:
    copies = {
        slot.id: edit.create_slot(
            animation,
            slot.label,
            skeleton=slot.skeleton,
            type=slot.type,
            is_shared=slot.is_shared,
            rig=slot.rig,
        )
        for slot in slots
    }
    # A parent may come after its child.
    for slot in slots:
        if slot.parent:
            edit.update_slot(animation, copies[slot.id], parent=copies[slot.parent])


def _new(client: Client, args: Namespace) -> None:
    settings = _given(args)
    if args.type == "object":
        settings.update(animation=args.animation, slot=args.slot)
    if "file" in settings:
        settings = rigs.read(args.file)
    what = f'the {args.type.replace("_", " ")} "{args.name}"'
    with client.edit(f"Create {what}") as edit:
        create = getattr(edit, f"create_{args.type}")
        created = create(args.name, properties=_properties(args), **settings)
    binding.report_commit(args, edit.result, f"Created {what}", id=created)


def _body_parts(block: DataBlock, args: Namespace) -> dict[str, str]:
    parts = dict(block.body_parts or {})
    for part in args.no_body_part:
        if parts.pop(part, None) is None:
            raise NotFoundError(f'"{block.name}" has no joint set as its body part "{part}"')
    return parts | dict(args.body_parts or ())


def _set(client: Client, args: Namespace) -> None:
    revision = client.revision()
    block = client.at(revision).get_data_block(args.address)
    what = lookup.phrase(block)
    settings = _given(args)
    for field in settings.keys() - _FIELDS.get(block.type, ()):
        option = _OPTIONS[field][0] if field in _OPTIONS else "--additive"
        raise InvalidValueError(f"{what} has no setting {option}")
    for path in set(args.no_property) - block.properties.keys():
        raise NotFoundError(f"{what} stores no value for {path}")
    if "meters_per_unit" in settings:
        settings["meters_per_unit"] = _units.meters(settings["meters_per_unit"] or None)
    if "body_parts" in settings or args.no_body_part:
        settings["body_parts"] = _body_parts(block, args)
    if not (settings or args.property or args.no_property):
        raise InvalidValueError("nothing to change; give a setting such as --parent or --property")
    if "file" in settings:
        settings = rigs.read(args.file)
    if "drawings" in settings:
        kept = {drawing.name: drawing for drawing in block.drawings or ()}
        settings["drawings"] = [kept.get(name, name) for name in settings["drawings"]]
    with client.edit(f"Change {what}", base_revision=revision) as edit:
        if settings:
            getattr(edit, f"update_{block.type}")(block.id, **settings)
        if args.property or args.no_property:
            stored = {k: v for k, v in block.properties.items() if k not in args.no_property}
            edit.update_data_block(block.id, properties=stored | _properties(args))
    output.report_commit(args, edit.result, f"Changed {what}", id=block.id)
