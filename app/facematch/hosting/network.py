"""What a server needs of the network: free ports, and a name that points at it."""

import errno
import secrets
import socket
from contextlib import suppress

import psutil

from facematch.errors import UserError

_CONNECT_S = 4


def port_problem(port: int, host: str = "") -> str | None:
    """Return why a port cannot be listened on, or None if it can."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            return f"Port {port} is in use by {_listening_program(port)}."
        if error.errno == errno.EACCES:
            return f"Only root may listen on port {port}."
        raise
    return None


def _listening_program(port: int) -> str:
    with suppress(psutil.Error):
        for each in psutil.net_connections("tcp"):
            if each.status == psutil.CONN_LISTEN and each.laddr.port == port and each.pid:
                return str(psutil.Process(each.pid).name())
    return "another program"


def resolve(domain: str) -> set[str]:
    """Return a name's addresses, of which an unknown name has none."""
    try:
        return {str(found[4][0]) for found in socket.getaddrinfo(domain, None, type=socket.SOCK_STREAM)}
    except socket.gaierror:
        return set()


def require_points_here(domain: str, port: int) -> None:
    """Refuse a name unless each of its addresses leads to this machine's `port`, which must be free.

    It connects to itself, because a cloud server's public address is often on none of its own interfaces.
    """
    if not (addresses := resolve(domain)):
        raise UserError(
            f"The name {domain} is not known. Where you manage the domain, add an A record with this "
            "server's public address. Then try again; a new record can take an hour to spread."
        )
    if elsewhere := sorted(address for address in addresses if not _leads_here(address, port)):
        raise UserError(
            f"{domain} points at {', '.join(elsewhere)}, and this server cannot be reached there. Where you "
            "manage the domain, give its A and AAAA records only this server's public addresses. If they are "
            "right, open ports 80 and 443 in your provider's firewall."
        )


def _leads_here(address: str, port: int) -> bool:
    token, family = secrets.token_bytes(16), socket.AF_INET6 if ":" in address else socket.AF_INET
    with (
        suppress(OSError),
        socket.create_server(("", port), family=family) as listener,
        socket.create_connection((address, port), _CONNECT_S) as client,
    ):
        client.sendall(token)
        listener.settimeout(_CONNECT_S)
        while True:  # A stranger may have connected first.
            with listener.accept()[0] as caller, suppress(OSError):
                caller.settimeout(1)
                if caller.recv(len(token)) == token:
                    return True
    return False
