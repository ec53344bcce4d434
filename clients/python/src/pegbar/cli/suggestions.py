"""Offers the nearest name when the server does not know one."""

from __future__ import annotations

import json
from argparse import Namespace

from pegbar._suggest import did_you_mean
from pegbar.cli.known_names import known_names, takes_names
from pegbar.client import Client
from pegbar.errors import NotFoundError


def with_suggestion(error: NotFoundError, client: Client, args: Namespace) -> NotFoundError:
    """The error, ending in "did you mean" if it quotes an argument that is near a known name."""
    message = str(error)
    if "did you mean" in message:
        return error
    for action in filter(takes_names, args.parser.arguments()):
        given = getattr(args, action.dest, None)
        for name in given if isinstance(given, list) else [given]:
            if not isinstance(name, str) or json.dumps(name, ensure_ascii=False) not in message:
                continue
            known = known_names(client, args, action, name)
            if name not in known and (offer := did_you_mean(name, known)):
                return NotFoundError(message + offer, error.code)
    return error
