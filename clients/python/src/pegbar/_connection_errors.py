"""Advice for a connection that broke or failed, in the same words for every transport."""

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
_ONLY_HTTP = re.compile(r"http1\.x server|selected ALPN|NO_APPLICATION_PROTOCOL", re.IGNORECASE)


def was_connected(details: str) -> bool:
    """Whether the request may have left. gRPC tells this only in words."""
    return not _NOT_SENT.search(details)


def explain(details: str, address: str) -> str:
    """The sentence for gRPC's account. `address` has its scheme if it has TLS."""
    cause = details.rpartition(": ")[2]
    bare = address.removeprefix(TLS_SCHEME)
    if "://" in bare:
        return malformed(bare)
    if _ONLY_HTTP.search(details):
        return is_http_port(address)
    if was_connected(details):
        return lost(address, cause)
    if address == bare:
        if _HUNG_UP.search(details):
            return hung_up(address, TLS_SCHEME + address)
    elif _WRONG_NAME.search(details):
        return wrong_host(address)
    elif "CERTIFICATE_VERIFY_FAILED" in details:
        return not_trusted(address)
    elif "handshake" in details.lower() or _HUNG_UP.search(details):
        return no_tls(bare, f"leave out {TLS_SCHEME} and")
    return unreachable(address, cause)


def malformed(address: str) -> str:
    """For text of none of the forms."""
    return (
        f'"{address}" is no address of a Pegbar server; write HOST:PORT or {TLS_SCHEME}HOST:PORT, '
        "or for its HTTP port http://HOST:PORT or https://HOST:PORT"
    )


def unreachable(address: str, cause: str) -> str:
    """For a connection that was never made, if no better sentence fits."""
    return (
        f"cannot reach a Pegbar server at {address} ({cause}); start one with `pegbard serve`, "
        "or give its address in PEGBAR_SERVER"
    )


def lost(address: str, cause: str) -> str:
    """For a connection that broke."""
    return f"lost the connection to the Pegbar server at {address} ({cause})"


def hung_up(address: str, with_tls: str) -> str:
    """For a server that takes no call without TLS."""
    return (
        f"the server at {address} hung up before any call; if it uses TLS, write its address as "
        f"{with_tls}"
    )


def no_tls(bare: str, remedy: str) -> str:
    """For a server that does not know TLS. `remedy` goes before the name of the variable."""
    return f"the server at {bare} did not answer in TLS; if it has none, {remedy} PEGBAR_CA_FILE"


def wrong_host(address: str) -> str:
    """For a certificate that does not list the host."""
    return (
        f"the TLS certificate of the server at {address} is for another host; use a name or "
        "address that the certificate lists"
    )


def not_trusted(address: str, cause: str = "") -> str:
    """For a certificate that fails any other check."""
    return (
        f"the TLS certificate of the server at {address} is not trusted{cause and f' ({cause})'}; "
        "PEGBAR_CA_FILE must name the certificate of the authority that signed it"
    )


def is_http_port(address: str) -> str:
    """For gRPC that went to the other port."""
    bare = address.removeprefix(TLS_SCHEME)
    url = f"{'http' if bare == address else 'https'}://{bare}"
    return (
        f"{address} is an HTTP port, not the gRPC port; write it as {url}, or give the server's "
        "gRPC port, which is usually the one before"
    )


def is_grpc_port(url: str) -> str:
    """For gRPC-Web that went to the other port."""
    address = url.replace("https://", TLS_SCHEME).removeprefix("http://")
    return (
        f"{url} is a gRPC port, not the HTTP port; write it as {address}, or give the server's "
        "HTTP port, which is usually the next"
    )
