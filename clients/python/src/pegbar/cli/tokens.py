"""The token commands, and whoami."""

from __future__ import annotations

import argparse
from argparse import Namespace
from collections.abc import Iterable

from pegbar import _enums
from pegbar.cli import arguments, output
from pegbar.cli.arguments import Commands
from pegbar.client import Client
from pegbar.errors import InvalidValueError, NotFoundError
from pegbar.team import Grant, Token


def register(commands: Commands) -> None:
    """Adds the commands."""
    commands.add("whoami", _whoami, "say who the server takes you for", "pegbar whoami")

    group = commands.group("token", "create, list and revoke access tokens")
    examples = """
        pegbar token create root --role admin
        pegbar token create ana --role reader --role editor:heroes --days 90 --note Laptop
    """
    parser = group.add("create", _create, "make a token, and print its secret", examples)
    parser.add_argument("user", metavar="USER", help="the author of its commits")
    parser.add_argument(
        "--role",
        dest="grants",
        type=_grant,
        action="append",
        required=True,
        metavar="ROLE[:LIBRARY]",
        help=f"{', '.join(_enums.ROLE.choices)}; in all libraries unless one is named; repeatable",
    )
    parser.add_argument(
        "--days", type=arguments.days, metavar="N", help="default: it never expires"
    )
    parser.add_argument("--note", default="", metavar="TEXT", help="what it is for")

    group.add("ls", _list, "list tokens", "pegbar token ls")

    example = "pegbar token revoke 3f9c2a71b04e"
    parser = group.add("revoke", _revoke, "end a token, and the calls that use it", example)
    parser.add_argument("id", metavar="ID", help="as `pegbar token ls` gives it")


def _grant(text: str) -> Grant:
    role, colon, library = text.partition(":")
    # An empty library, as from an unset variable, would mean all.
    if role not in _enums.ROLE.choices or (colon and not library):
        roles = ", ".join(_enums.ROLE.choices)
        raise argparse.ArgumentTypeError(
            f'"{text}" is not ROLE or ROLE:LIBRARY, with one of {roles}'
        )
    return Grant(role, library)


def _roles(grants: Iterable[Grant]) -> str:
    """As --role takes them."""
    return ", ".join(
        f"{each.role}:{each.library}" if each.library else each.role for each in grants
    )


def _whoami(client: Client, args: Namespace) -> None:
    caller = client.whoami()
    how = f"with the token {caller.token}" if caller.token else "on a server without tokens"
    who = f'You are "{caller.user}" {how}: {_roles(caller.grants)}.'
    output.report(args, caller, f"{who} The server is Pegbar {caller.server_version}.")


def _create(client: Client, args: Namespace) -> None:
    is_first = not client.whoami().token
    known = {"", *(library.name for library in client.list_libraries())}
    expiry = None if args.days is None else output.now() + args.days
    new = client.create_token(args.user, args.grants, note=args.note, expire_time=expiry)
    # The secret is alone on stdout, for a script to take.
    output.report(args, {**vars(new.token), "secret": new.secret}, new.secret)
    if not args.json:
        output.complain(
            f'made the token {new.token.id} for "{new.token.user}"; its secret goes in '
            "PEGBAR_TOKEN, and cannot be shown again"
        )
    unknown = (grant.library for grant in args.grants if grant.library not in known)
    output.warn([f'there is no library "{name}" yet' for name in unknown])
    if is_first:
        admin = "" if Grant("admin") in args.grants else "; `pegbard token` can make an admin's"
        output.warn([f"from now on, every call to this server needs a token{admin}"])


def _list(client: Client, args: Namespace) -> None:
    tokens = list(client.list_tokens())
    if args.json:
        print(output.to_json({"tokens": tokens}))
    elif tokens:
        rows = [
            (t.id, t.user, _roles(t.grants), output.time(t.create_time), _state(t), t.note)
            for t in tokens
        ]
        output.table(("ID", "USER", "ROLES", "CREATED", "STATE", "NOTE"), rows)
    else:
        output.say("There are no tokens.")


def _state(token: Token) -> str:
    if token.revoke_time:
        return f"revoked {output.time(token.revoke_time)}"
    if token.expire_time:
        verb = "expired" if token.expire_time <= output.now() else "valid until"
        return f"{verb} {output.time(token.expire_time)}"
    return "valid"


def _revoke(client: Client, args: Namespace) -> None:
    if output.SECRET.match(args.id):
        raise InvalidValueError("that is a secret; give the id, which `pegbar token ls` has")
    try:
        token = client.revoke_token(args.id)
    except NotFoundError:
        ids = [t.id for t in client.list_tokens() if t.user == args.id and not t.revoke_time]
        if not ids:
            raise
        raise InvalidValueError(
            f'"{args.id}" is a user; give the id of one of their tokens: {", ".join(ids)}'
        ) from None
    output.report(args, token, f'Revoked the token {token.id} of "{token.user}".')
