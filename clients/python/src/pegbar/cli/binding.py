"""The commands assign, unassign and binding, and binding reports wherever they are printed."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import output, when
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.records import BindingReport, CommitResult


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = "pegbar assign hero walk\npegbar assign camera/main zoom --slot Lens"
    parser = commands.add("assign", _assign, "have a data-block play an Animation", examples)
    parser.add_address()
    parser.add_animation()
    parser.add_argument("--slot", default="", help="default: the one of its name, or the only one")
    parser.add_argument(
        "--joint-namespace", default="", metavar="NAME", help="that of the joints to bind to"
    )
    when.add_arguments(parser)

    summary = "have a data-block play nothing"
    commands.add("unassign", _unassign, summary, "pegbar unassign hero").add_address()

    summary = "say which channels move nothing, and why"
    parser = commands.add("binding", _binding, summary, "pegbar binding hero")
    parser.add_address()
    parser.add_revision()


def report_commit(args: Namespace, result: CommitResult, done: str, **fields: object) -> None:
    """As `output.report_commit`, followed by the first edit's binding report if it has one."""
    report = result.results[0].binding
    output.report_commit(args, result, done, **fields, **({"binding": report} if report else {}))
    if report and not args.json:
        _print(report)


def _assign(client: Client, args: Namespace) -> None:
    animation = when.reference(client, args, client.get_data_block(args.animation, "animation"))
    what = f'"{args.animation}" to "{args.address}"'
    with client.edit(f"Assign {what}") as edit:
        edit.assign(args.address, animation, slot=args.slot, joint_namespace=args.joint_namespace)
    report_commit(args, edit.result, f"Assigned {what}")


def _unassign(client: Client, args: Namespace) -> None:
    what = f'the Animation of "{args.address}"'
    with client.edit(f"Unassign {what}") as edit:
        edit.assign(args.address, None)
    output.report_commit(args, edit.result, f"Unassigned {what}")


def _binding(client: Client, args: Namespace) -> None:
    revision = client.at(args.revision).revision()
    reader = client.at(revision)
    report = reader.get_binding(reader.get_data_block(args.address).id)
    if args.json:
        print(output.to_json({"revision": revision, "binding": report}))
    else:
        _print(report)


def _print(report: BindingReport) -> None:
    output.say(f"Bound {report.bound_count} of {output.count(report.channel_count, 'channel')}.")
    output.section(("NOT BOUND", "WHY"), [(each.path, each.reason) for each in report.unbound])
