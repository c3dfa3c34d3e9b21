"""Which IP addresses may be connected to."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from .errors import FetchError
from .records import Cause

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Special-purpose blocks that `is_global` gets wrong in some Python releases.
_SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20")]


def is_localhost(host: str) -> bool:
    return host.rstrip(".").rpartition(".")[2] == "localhost"


@lru_cache(maxsize=4096)
def _destination(address: str) -> IPv4Address | IPv6Address:
    """Where packets end up: some IPv6 addresses only wrap an IPv4 one."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv4Address):
        return parsed
    if parsed in _NAT64:
        return IPv4Address(parsed.packed[-4:])
    return parsed.ipv4_mapped or parsed.sixtofour or parsed


@lru_cache(maxsize=4096)
def is_public(address: str) -> bool:
    parsed = _destination(address)
    return (
        parsed.is_global
        and not parsed.is_multicast
        and (parsed.version == 4 or parsed in _GLOBAL_UNICAST)
        and not any(parsed in block for block in _SPECIAL)
    )


class AddressGuard:
    def __init__(self, allow_networks: Iterable[str]) -> None:
        self._allowed = [ip_network(network, strict=False) for network in allow_networks]

    def allows(self, address: str) -> bool:
        return is_public(address) or any(_destination(address) in net for net in self._allowed)

    def select(self, host: str, addresses: list[str]) -> list[str]:
        """Those of a host's addresses that may be used, of which there must be one."""
        if allowed := [address for address in addresses if self.allows(address)]:
            return allowed
        subject = host if host == addresses[0] else f"{host} is at {addresses[0]}, which"
        raise FetchError(
            Cause.ADDRESS_REFUSED,
            f"{subject} is not a public address; add it to fetch.allow_networks to allow it",
        )
