"""Chooses the transport for an address."""

from __future__ import annotations

from pegbar._files import FilePath
from pegbar.grpc_transport import GrpcTransport
from pegbar.transport import Transport


def open_transport(address: str, *, use_proxy: bool, ca_file: FilePath | None) -> Transport:
    """A transport that connects on first use."""
    return GrpcTransport(address, use_proxy=use_proxy, ca_file=ca_file)
