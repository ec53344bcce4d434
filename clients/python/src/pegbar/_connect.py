"""Chooses the transport for an address."""

from __future__ import annotations

import dataclasses
import functools
import importlib

from pegbar._addresses import is_http, parse_http
from pegbar._connection_errors import TLS_SCHEME, malformed
from pegbar._files import FilePath
from pegbar.errors import InvalidValueError
from pegbar.transport import Transport

# Each transport is imported only if it is chosen. In some hosts, even trying grpcio is harmful.
# ruff: noqa: PLC0415


def open_transport(address: str, *, use_proxy: bool, ca_file: FilePath | None) -> Transport:
    """A transport that connects on first use."""
    note = ""
    if not is_http(address):
        if not (cause := _why_no_grpc()):
            from pegbar.grpc_transport import GrpcTransport

            return GrpcTransport(address, use_proxy=use_proxy, ca_file=ca_file)
        note = (
            f"grpcio cannot be imported ({cause}), so the port after that of {address} was taken "
            "for the server's HTTP port; if it has another, write its address as http://HOST:PORT "
            "or https://HOST:PORT"
        )
        address = _default_http_address(address, uses_tls=bool(ca_file))
    from pegbar.grpc_web_transport import GrpcWebTransport

    return GrpcWebTransport(address, use_proxy=use_proxy, ca_file=ca_file, _guess=note)


@functools.cache
def _why_no_grpc() -> str:
    try:
        importlib.import_module("grpc")
    except Exception as error:  # noqa: BLE001 - a build for another host fails in many ways
        return str(error) or type(error).__name__
    return ""


def _default_http_address(address: str, *, uses_tls: bool) -> str:
    bare = address.removeprefix(TLS_SCHEME)
    # As in gRPC, an address without a port has 443.
    grpc = parse_http(f"https://{bare}")
    if grpc is None or grpc.port == 65_535:
        raise InvalidValueError(malformed(address))
    return str(dataclasses.replace(grpc, port=grpc.port + 1, uses_tls=uses_tls or bare != address))
