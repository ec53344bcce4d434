"""The command completion, and the answers to a shell that has run what it prints."""

from __future__ import annotations

import os
from argparse import Action, Namespace

from pegbar.cli import output
from pegbar.cli.arguments import Commands, Parser
from pegbar.cli.known_names import known_names, takes_names
from pegbar.client import Client

# A key press must not wait long for a server that is away.
_SECONDS = 2


def register(commands: Commands) -> None:
    """Adds the command."""
    examples = """
        eval "$(pegbar completion bash)"
        pegbar completion fish | source
    """
    summary = "print the script by which a shell completes commands and names"
    parser = commands.add("completion", _print_script, summary, examples)
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def answer_shell(parser: Parser, commands: Commands) -> None:
    """If a shell has asked for completions, prints them and exits."""
    if "_ARGCOMPLETE" not in os.environ:
        return
    import argcomplete  # noqa: PLC0415 - other commands start sooner without it

    for leaf in commands.leaves.values():
        for action in leaf.arguments():
            if takes_names(action):
                vars(action)["completer"] = _names
            elif action.metavar != "FILE" and not action.choices:
                vars(action)["completer"] = _nothing
    argcomplete.autocomplete(parser, always_complete_options=False)


def _print_script(_: Client, args: Namespace) -> None:
    import argcomplete  # noqa: PLC0415 - as above

    # Older versions know zsh only through its emulation of bash.
    script = "autoload -U +X bashcompinit && bashcompinit\n" if args.shell == "zsh" else ""
    shell = "fish" if args.shell == "fish" else "bash"
    script += argcomplete.shellcode(["pegbar"], use_defaults=False, shell=shell)
    print(output.to_json({"script": script}) if args.json else script)


def _names(prefix: str, action: Action, parsed_args: Namespace, **_: object) -> list[str]:
    earlier, comma, typed = prefix.rpartition(",") if action.metavar == "LIST" else ("", "", prefix)
    server, library = (getattr(parsed_args, name, None) for name in ("server", "library"))
    with Client(server, library=library, timeout=_SECONDS, retry_for=0) as client:
        names = known_names(client, parsed_args, action, typed)
    return [earlier + comma + name for name in names if name.isprintable()]


def _nothing(**_: object) -> list[str]:
    return []
