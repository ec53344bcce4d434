"""The options --base and --message, of every command that commits edits."""

from __future__ import annotations

from pegbar.cli.arguments import Commands, Parser
from pegbar.client import Client
from pegbar.edit import Edit

# These commands edit, and so do their subcommands but for those that read.
_EDITING = {
    *("new", "set", "rename", "rm", "assign", "unassign", "slot", "layer", "strip", "channel"),
    *("channel-set", "key", "range", "event", "merge", "bake", "pose", "extract", "info", "tag"),
    "restore-revision",
    *("untag", "fake-user", "preview-image", "publish", "version", "link", "unlink", "remap"),
    *("relocate", "pin", "follow", "update-links", "duplicate", "append", "override", "make-local"),
    *("library", "mv", "trash", "restore", "purge", "ghost-settings", "model", "tool"),
}
_READING = {"ls", "get", "find", "summary", "check", "transitions", "map-joints"}


class CommandClient(Client):
    """A client whose edits follow those options."""

    base: int | None = None
    message: str | None = None

    def edit(
        self, message: str = "", *, base_revision: int | None = None, request_id: str | None = None
    ) -> Edit:
        """Where a command has a base of its own, the earlier counts."""
        bases = [each for each in (base_revision, self.base) if each is not None]
        return super().edit(
            self.message or message, base_revision=min(bases, default=None), request_id=request_id
        )


def add_options(commands: Commands) -> None:
    """Call it once all commands are there."""
    for words, parser in commands.leaves.items():
        if words[0] in _EDITING and words[-1] not in _READING:
            meaning = "fail if the same data has changed since this revision"
            parser.add_argument("--base", type=int, metavar="REVISION", help=meaning)
            add_message(parser)


def add_message(parser: Parser) -> None:
    """Takes what a commit is for."""
    parser.add_argument("--message", metavar="TEXT", help="for the log; default: what was done")
