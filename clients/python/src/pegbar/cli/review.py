"""The commands diff and impact."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from pegbar.cli import arguments, diff_output, lookup, measures, output, subject, when
from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.drafts import Draft
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.records import Reference
from pegbar.review import DiffSide, Impact


def register(commands: Commands) -> None:
    """Adds the commands."""
    _register_diff(commands)

    examples = "pegbar impact walk\npegbar impact heroes/walk --version 3 --distance-tolerance 0.01"
    summary = "say what would move if all who play a data-block took a new version of it"
    parser = commands.add("impact", _impact, summary, examples)
    parser.add_address()
    state = when.add_state(parser)
    state.add_argument("--draft", metavar="USER", help="the head, with the draft that they share")
    _add_comparison(parser)


def _register_diff(commands: Commands) -> None:
    examples = """
        pegbar diff walk                      # Its last change.
        pegbar diff walk --revision 12        # All since then.
        pegbar diff walk --version 1 --to-version 2 --subtree shoulder.L
        pegbar diff walk --mute Tweak         # What that layer does.
        pegbar diff walk run --without-parts
    """
    parser = commands.add(
        "diff", _diff, "say what changed, by whom, and how far it moves", examples
    )
    meaning = "the earlier side, to which the options without --to- apply"
    parser.add_argument("before", metavar="A", help=meaning)
    parser.add_argument("after", nargs="?", metavar="B", help="the later side; default: A")
    when.add_state(parser)
    subject.add_view(parser, "on the earlier side")
    parser.add_argument("--slot", default="", help="only this slot")
    state = when.add_state(parser, "to-")
    state.add_argument(
        "--to-draft", metavar="USER", help="the head, with the draft that they share"
    )
    subject.add_view(parser, "on the later side", "to-")
    parser.add_argument("--to-slot", metavar="SLOT", help="default: without B, that of --slot")
    subject.add_subtrees(parser)
    _add_comparison(parser)
    halves = parser.add_mutually_exclusive_group()
    halves.add_argument("--without-parts", action="store_true", help="only the motion")
    halves.add_argument(
        "--without-motion", action="store_true", help="only layers, keys and the like"
    )
    meaning = "list every change, and the joints that are only carried along"
    parser.add_argument("--all", action="store_true", help=meaning)


def _add_comparison(parser: Parser) -> None:
    parser.add_argument(
        "--range",
        type=arguments.time_range,
        metavar="START:END[:STEP]",
        help="where to compare the motion; default: a Scene's range, or that of all keys",
    )
    for name, meaning in (("distance", "in the pose's own units"), ("degrees", "default: 0.01")):
        text = f"up to this counts as no change; {meaning}"
        parser.add_argument(f"--{name}-tolerance", type=float, metavar="T", help=text)


def _comparison(args: Namespace) -> dict[str, Any]:
    tolerances = ("distance_tolerance", "degrees_tolerance")
    return {**arguments.sampling(args.range), **{name: vars(args)[name] for name in tolerances}}


def _diff(client: Client, args: Namespace) -> None:
    later = when.state(client, args, args.after or args.before, "to-")
    earlier = when.state(client, args, args.before)
    draft = _shared_draft(client, args.to_draft, later.data_block)
    to_slot = ("" if args.after else args.slot) if args.to_slot is None else args.to_slot
    differs = args.after or draft or to_slot != args.slot
    if (
        earlier.follows_head
        and not differs
        and (args.solo, args.mute) == (args.to_solo, args.to_mute)
    ):
        earlier = _before_last_change(client, later)
    before = DiffSide(earlier, args.slot, args.solo, args.mute)
    after = DiffSide(later, to_slot, args.to_solo, args.to_mute, draft)
    diff = _for_draft(client, draft).diff(
        before,
        after,
        **_comparison(args),
        subtrees=args.subtrees,
        without_parts=args.without_parts,
        without_motion=args.without_motion,
    )
    output.warn(diff.warnings)
    if args.json:
        print(output.to_json(diff))
        return
    sides = (
        _spell_side(lookup.short_address(client, diff.before), earlier, before, None),
        _spell_side(lookup.short_address(client, diff.after), later, after, args.to_draft),
    )
    output.say(f"From {sides[0]} to {sides[1]}:")
    names = lookup.ChosenNames(client.at(diff.revision))
    diff_output.print_diff(diff, names, with_parts=not args.without_parts, in_full=args.all)


def _before_last_change(client: Client, later: Reference) -> Reference:
    """Publishing or filing it is no change."""
    if not later.follows_head and later.revision is None:
        raise InvalidValueError("say what to compare that version with: --version or --revision")
    block = client.get_data_block(later.data_block)
    for entry in client.at(later.revision).list_history(block.id):
        kinds = {each.kind for each in entry.data_blocks if each.data_block.id == block.id}
        if "created" in kinds:
            raise InvalidValueError(
                f"{lookup.phrase(block)} has not changed since revision {entry.revision} made it; "
                "say what to compare it with, such as another data-block or --revision"
            )
        before, after = (Reference(block.id, entry.revision - back) for back in (1, 0))
        if client.diff(before, after, without_motion=True).parts:
            return before
    raise NotFoundError(f"the history has no change to {lookup.phrase(block)}; give --revision")


def _shared_draft(client: Client, user: str | None, address: str) -> Draft | None:
    """That of the user's latest presence to have one, preferring those on the data-block."""
    if user is None:
        return None
    id = client.get_data_block(address).id
    sharing = [each for each in client.get_team().presences if each.user == user and each.draft]
    if not sharing:
        raise NotFoundError(f'"{user}" shares no draft; `pegbar who` lists who is at work')
    now = output.now()
    return max(sharing, key=lambda each: (each.data_block.id == id, each.update_time or now)).draft


def _for_draft(client: Client, draft: Draft | None) -> Client:
    """The names within a draft are those of its own working library."""
    return client.in_library(draft.library) if draft else client


def _spell_side(name: str, state: Reference, side: DiffSide, drafter: str | None) -> str:
    words = [f'"{name}"', "now" if state.follows_head else f"at {when.spell(state)}"]
    if side.slot:
        words.append(f'in the slot "{side.slot}"')
    if side.solo:
        words.append(f"with only {', '.join(side.solo)}")
    if side.mute:
        words.append(f"without {', '.join(side.mute)}")
    if drafter:
        words.append(f"with the draft of {drafter}")
    return " ".join(words)


def _impact(client: Client, args: Namespace) -> None:
    candidate = when.state(client, args, args.address)
    draft = _shared_draft(client, args.draft, args.address)
    revision = client.revision()
    reader = _for_draft(client, draft).at(revision)
    impacts = list(reader.list_impacts(candidate, draft=draft, **_comparison(args)))
    if args.json:
        print(output.to_json({"revision": revision, "impacts": impacts}))
        return
    what = _spell_side(args.address, candidate, DiffSide(), args.draft)
    if not impacts:
        output.say(f"Nothing would play anything else if all took {what}.")
        return
    moving = sum(each.moves for each in impacts)
    counted = output.count(len(impacts), "data-block")
    output.say(f"If all took {what}, it would reach {counted} and move {moving or 'none'}:")
    headings = ("TYPE", "NAME", "PLAYS", "FRAMES", "DISTANCE", "ANGLE", "DIFFERENCES")
    output.section(headings, [_impact_row(client, each) for each in impacts])
    problems = [
        (lookup.short_address(client, each.data_block), problem)
        for each in impacts
        for problem in each.problems
    ]
    output.section(("NAME", "PROBLEM"), problems)


def _impact_row(client: Client, impact: Impact) -> tuple[str, ...]:
    block, motion = impact.data_block, impact.motion
    plays = ", ".join(dict.fromkeys(map(when.spell, impact.references)))
    cells = (block.type, lookup.short_address(client, block), plays or "through another")
    if motion is None or not impact.moves:
        return (*cells, "-", "-", "-", "none" if motion else "not measured")
    distance = measures.distance(motion.distance.value, motion.meters_per_unit)
    farthest = f"{distance} ({motion.farthest_target} at {output.number(motion.distance.frame)})"
    angle = measures.angle(motion.degrees.value)
    turned = f"{angle} ({motion.most_turned_target} at {output.number(motion.degrees.frame)})"
    return (
        *cells,
        measures.runs(motion.frames),
        farthest if motion.distance.value else "-",
        turned if motion.degrees.value else "-",
        diff_output.counts(motion.target_count, motion.property_count),
    )
