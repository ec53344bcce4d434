"""A diff for people: what changed and by whom, then what moved, when and how far."""

from __future__ import annotations

from collections.abc import Sequence

from pegbar.cli import measures, output
from pegbar.cli.lookup import ChosenNames
from pegbar.review import (
    Diff,
    MotionSummary,
    PartDifference,
    Peak,
    PropertyDifference,
    TargetDifference,
)

_LISTED_PARTS = 20
_LISTED_COMMITS = 10
_NAMED = 6
_VERBS = {"created": "added", "deleted": "removed", "updated": "changed"}


def print_diff(diff: Diff, names: ChosenNames, *, with_parts: bool, in_full: bool) -> None:
    """Unless `in_full`, long lists are cut short, and what is carried along is folded."""
    if diff.parts:
        _print_parts(diff, in_full)
    elif with_parts:
        output.say()
        output.say("No layer, strip, key or setting differs.")
    if diff.motion is not None:
        output.say()
        _print_motion(diff, diff.motion, names, in_full)


def counts(targets: int, properties: int) -> str:
    """Such as "3 targets and 1 property"."""
    words = [output.count(targets, "target")] if targets else []
    if properties:
        words.append(f"{properties} {'property' if properties == 1 else 'properties'}")
    return " and ".join(words)


def _print_parts(diff: Diff, in_full: bool) -> None:
    groups = [[each] for each in diff.parts] if in_full else _folded(diff.parts)
    listed = groups if in_full else groups[:_LISTED_PARTS]
    output.section(("BY", "REVISION", "CHANGE"), [_part_row(each) for each in listed])
    _say_rest(sum(map(len, groups[len(listed) :])), "more change")
    entries = diff.entries if in_full else diff.entries[:_LISTED_COMMITS]
    commits = [
        (each.revision, output.time(each.commit_time), each.author or "-", each.message or "-")
        for each in entries
    ]
    output.section(("REVISION", "TIME", "AUTHOR", "MESSAGE"), commits)
    _say_rest(len(diff.entries) - len(entries), "earlier commit")


def _folded(parts: Sequence[PartDifference]) -> list[list[PartDifference]]:
    """Many channels of one layer that fared alike are one group."""
    alike: dict[object, list[PartDifference]] = {}
    for position, each in enumerate(parts):
        key = (each.data_block.id, each.layer, each.kind) if each.part == "channel" else position
        alike.setdefault(key, []).append(each)
    groups = []
    for group in alike.values():
        groups += [group] if len(group) > _NAMED else [[each] for each in group]
    return groups


def _part_row(group: Sequence[PartDifference]) -> tuple[object, ...]:
    first = group[0]
    authors = ", ".join(dict.fromkeys(author for each in group for author in each.authors))
    text = first.description
    if len(group) > 1:
        layer = f'layer "{first.layer}" of ' if first.layer else ""
        text = f'{len(group)} channels in {layer}"{first.data_block.name}": {_VERBS[first.kind]}'
        if spans := [span for each in group for span in each.key_frames]:
            reach = (min(span[0] for span in spans), max(span[1] for span in spans))
            text += f", within frames {output.frame_range(reach)}"
    return (authors or "-", max(each.revision for each in group) or "-", text)


def _say_rest(count: int, noun: str) -> None:
    if count:
        output.say(f"And {output.count(count, noun)}, which --all lists.")


def _print_motion(diff: Diff, motion: MotionSummary, chosen: ChosenNames, in_full: bool) -> None:
    output.say(_headline(motion))
    both = [each for each in diff.targets if each.kind == "updated"]
    carried = [each for each in both if not each.changed_itself]
    # With --subtree, what moves them all may not be among them.
    folded = not in_full and len(carried) < len(both)
    _print_targets([each for each in both if each.changed_itself or not folded], motion)
    if carried and folded:
        names = [each.target for each in sorted(carried, key=lambda each: -each.distance.value)]
        output.say(f"Carried along: {output.some(names, _NAMED)}. --all lists them.")
    for kind, words in (
        ("created", "Only on the later side"),
        ("deleted", "Only on the earlier side"),
    ):
        names = [each.target for each in diff.targets if each.kind == kind]
        names += [each.path for each in diff.properties if each.kind == kind]
        if names:
            output.say(f"{words}: {output.some(names, len(names) if in_full else _NAMED)}.")
    rows = [_property_row(each, chosen) for each in diff.properties if each.kind == "updated"]
    output.section(("PROPERTY", "FRAMES", "MOST AT", "FROM", "TO"), rows)


def _headline(motion: MotionSummary) -> str:
    if not (motion.target_count or motion.property_count):
        return f"The motion is the same over frames {output.frame_range(motion.range)}."
    verb = "differs" if motion.target_count + motion.property_count == 1 else "differ"
    text = f"{counts(motion.target_count, motion.property_count)} {verb}"
    if motion.frames:
        text += f" on frames {measures.runs(motion.frames)}"
    if motion.distance.value:
        far = measures.distance(motion.distance.value, motion.meters_per_unit)
        at = output.number(motion.distance.frame)
        return f"{text}. {motion.farthest_target} moves farthest: {far}, at frame {at}."
    if motion.degrees.value:
        angle, at = measures.angle(motion.degrees.value), output.number(motion.degrees.frame)
        return f"{text}. {motion.most_turned_target} turns most: {angle}, at frame {at}."
    return f"{text}."


def _print_targets(targets: Sequence[TargetDifference], motion: MotionSummary) -> None:
    def cell(peak: Peak, text: str) -> str:
        return f"{text} at {output.number(peak.frame)}" if peak.value else "-"

    columns = {
        "TARGET": [each.target for each in targets],
        "MOVES": ["itself" if each.changed_itself else "carried" for each in targets],
        "FRAMES": [measures.runs(each.frames) for each in targets],
        "DISTANCE": [
            cell(each.distance, measures.distance(each.distance.value, motion.meters_per_unit))
            for each in targets
        ],
        "ANGLE": [cell(each.degrees, measures.angle(each.degrees.value)) for each in targets],
    }
    if any(each.scale.value for each in targets):
        scales = [each.scale for each in targets]
        columns["SCALE"] = [cell(each, f"{measures.figure(each.value * 100)}%") for each in scales]
    output.section(list(columns), list(zip(*columns.values())))


def _property_row(difference: PropertyDifference, names: ChosenNames) -> tuple[str, ...]:
    return (
        difference.path,
        measures.runs(difference.frames),
        output.number(difference.change.frame),
        output.property_value(names.spell(difference.before)),
        output.property_value(names.spell(difference.after)),
    )
