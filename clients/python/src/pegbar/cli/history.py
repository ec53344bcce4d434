"""The commands undo and redo."""

from __future__ import annotations

from argparse import Namespace

from pegbar.cli import output
from pegbar.cli.arguments import Commands
from pegbar.client import Client


def register(commands: Commands) -> None:
    """Adds the commands."""
    examples = "pegbar undo\nPEGBAR_USER=ana pegbar undo"
    commands.add("undo", _undo, "take back your latest change", examples)
    commands.add("redo", _redo, "take back your latest undo", "pegbar redo")


def _undo(client: Client, args: Namespace) -> None:
    result = client.undo()
    what = result.message or f"revision {result.undone_revision}"
    output.report(args, result, f"Undid: {what} (revision {result.revision}).")


def _redo(client: Client, args: Namespace) -> None:
    result = client.redo()
    what = result.message or "the last change undone"
    output.report(args, result, f"Redid: {what} (revision {result.revision}).")
