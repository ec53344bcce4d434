"""Turns gRPC's account of a broken or failed connection into advice."""

from __future__ import annotations

import re

TLS_SCHEME = "tls://"

_NOT_SENT = re.compile(
    r"failed to connect|connections to all backends|resolution failed|errors resolving"
    r"|empty address list|name resolver",
    re.IGNORECASE,
)
_HUNG_UP = re.compile(r"socket closed|reset by peer|end of tcp stream|broken pipe", re.IGNORECASE)
_WRONG_NAME = re.compile(r"hostname verification|peer name|not in peer cert", re.IGNORECASE)


def was_connected(details: str) -> bool:
    """Whether the request may have left. gRPC tells this only in words."""
    return not _NOT_SENT.search(details)


def explain(details: str, address: str) -> str:
    """The sentence for a call that no server answered. `address` has its scheme if it has TLS."""
    cause = details.rpartition(": ")[2]
    bare = address.removeprefix(TLS_SCHEME)
    if "://" in bare:
        return (
            f'"{bare}" is no address of a Pegbar server; write HOST:PORT or {TLS_SCHEME}HOST:PORT'
        )
    if was_connected(details):
        return f"lost the connection to the Pegbar server at {address} ({cause})"
    if address == bare:
        if _HUNG_UP.search(details):
            return (
                f"the server at {address} hung up before any call; if it uses TLS, write its "
                f"address as {TLS_SCHEME}{address}"
            )
    elif _WRONG_NAME.search(details):
        return (
            f"the TLS certificate of the server at {address} is for another host; use a name or "
            "address that the certificate lists"
        )
    elif "CERTIFICATE_VERIFY_FAILED" in details:
        return (
            f"the TLS certificate of the server at {address} is not trusted; PEGBAR_CA_FILE must "
            "name the certificate of the authority that signed it"
        )
    elif "handshake" in details.lower() or _HUNG_UP.search(details):
        return (
            f"the server at {bare} did not answer in TLS; if it has none, leave out {TLS_SCHEME} "
            "and PEGBAR_CA_FILE"
        )
    return (
        f"cannot reach a Pegbar server at {address} ({cause}); start one with `pegbard serve`, "
        "or give its address in PEGBAR_SERVER"
    )
