"""The pegbar command."""

from __future__ import annotations

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from pegbar import __version__
from pegbar.cli import (
    baking,
    binding,
    channel_sets,
    channels,
    commit_options,
    completion,
    contents,
    copies,
    data_blocks,
    evaluation,
    explain,
    failures,
    files,
    filing,
    ghost_settings,
    ghosts,
    history,
    keys,
    layers,
    libraries,
    links,
    log,
    markers,
    models,
    playback,
    pose_library,
    preview,
    review,
    search,
    slots,
    strips,
    team,
    tokens,
    tools,
    trail,
    trash,
    usage,
    versions,
)
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.output import complain
from pegbar.cli.suggestions import with_suggestion
from pegbar.errors import NotFoundError

_FAILED, _FAULTS_FOUND = 1, 3
# As a shell reports death by SIGINT and SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141

# In the order of the help.
_MODULES = (
    *(files, models, contents, data_blocks, binding, evaluation, playback),
    *(slots, layers, strips),
    *(channels, channel_sets, keys, markers, baking, tools, pose_library, history, log, team),
    *(ghosts, ghost_settings, trail, preview, review, explain),
    *(search, filing, versions, usage, links, copies, libraries, trash, tokens, completion),
)

_EXAMPLES = """
    pegbar demo
    pegbar layer add walk Tweak --mix combine
    pegbar key set walk 'pose.bones["head"].rotation_euler' --layer Tweak --frame 8 --value 0,0.6,0
    pegbar eval walk --frames 8 --joints head,hand.L
    pegbar ghosts walk --frame 8 --before 2 --after 2 --follow
    pegbar publish walk --status approved
    pegbar search wal --status approved
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Or gRPC would log each failed TLS handshake, beside our own sentence.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    args = Namespace(json=False)
    try:
        args = _parse(sys.argv[1:] if arguments is None else arguments)
        _run(args)
    except failures.FaultsFoundError as finding:
        complain(str(finding))
        return _FAULTS_FOUND
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except Exception as error:  # noqa: BLE001 - people get a sentence, whatever went wrong
        failures.report(error, as_json=bool(args.json))
        _discard_output()
        return _FAILED
    return 0


def build_parser() -> tuple[Parser, Commands]:
    """The parser of a whole command line, and its commands."""
    parser = Parser.with_examples("Work with the library of a Pegbar server.", _EXAMPLES)
    parser.add_argument("--version", action="version", version=f"pegbar {__version__}")
    commands = Commands(parser)
    for module in _MODULES:
        module.register(commands)
    commit_options.add_options(commands)
    return parser, commands


def _parse(arguments: Sequence[str]) -> Namespace:
    parser, commands = build_parser()
    completion.answer_shell(parser, commands)
    return parser.parse(arguments)


def _run(args: Namespace) -> None:
    client = commit_options.CommandClient(args.server, library=args.library)
    client.base, client.message = args.base, args.message
    with client:
        try:
            args.run(client, args)
        except NotFoundError as error:
            raise with_suggestion(error, client, args) from None
    sys.stdout.flush()


def _discard_output() -> None:
    """Otherwise Python would try to flush again at exit, and print why it cannot."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
