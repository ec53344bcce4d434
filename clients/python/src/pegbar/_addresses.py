"""The forms of a server's address, and the proxy that the environment names for one."""

from __future__ import annotations

import base64
import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from pegbar.errors import InvalidValueError

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class HttpAddress:
    """An HTTP port. `host` is in ASCII, and without the brackets of an IPv6 address."""

    host: str
    port: int
    uses_tls: bool = False

    @property
    def authority(self) -> str:
        """HOST:PORT."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{'https' if self.uses_tls else 'http'}://{self.authority}"


@dataclass(frozen=True)
class Proxy:
    """An HTTP proxy, and the value of its Proxy-Authorization header or ""."""

    address: HttpAddress
    authorization: str


def is_http(address: str) -> bool:
    """Whether it has the scheme http or https."""
    return address.lower().startswith(("http://", "https://"))


def parse_http(address: str) -> HttpAddress | None:
    """Reads http://HOST[:PORT] or https://HOST[:PORT]. None if it is anything else."""
    try:
        parts = urlsplit(address)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    has_more = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
    is_name = host and host.isprintable() and " " not in host
    if parts.scheme not in _DEFAULT_PORTS or has_more or not is_name:
        return None
    port = _DEFAULT_PORTS[parts.scheme] if port is None else port
    return HttpAddress(host, port, parts.scheme == "https")


def find_proxy(host: str) -> Proxy | None:
    """By the same variables as gRPC."""
    names = [name for name in ("grpc_proxy", "https_proxy", "http_proxy") if os.environ.get(name)]
    exempt = os.environ.get("no_grpc_proxy", os.environ.get("no_proxy", ""))  # noqa: SIM112
    if not names or any(_covers(entry.strip().lower(), host) for entry in exempt.split(",")):
        return None
    scheme, _, rest = os.environ[names[0]].rpartition("://")
    user, _, authority = rest.rpartition("@")
    address = parse_http(f"{scheme or 'http'}://{authority}")
    if address is None or address.uses_tls:
        # Without its value, which may hold a password.
        raise InvalidValueError(f"{names[0]} names no proxy; write http://HOST:PORT")
    credentials = base64.b64encode(unquote(user).encode()).decode()
    return Proxy(address, f"Basic {credentials}" if user else "")


def _covers(entry: str, host: str) -> bool:
    """`entry` is a name, which takes in those beneath it, or a network such as 10.0.0.0/8."""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return entry == "*" or f".{host}".endswith(f".{entry.lstrip('.')}")
