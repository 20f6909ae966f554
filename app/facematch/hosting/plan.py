"""Work out what an installation or upgrade would write, and refuse one that could not work.

Nothing here changes the machine.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from facematch.errors import UserError
from facematch.hosting import caddy, network, service
from facematch.hosting.templates import render
from facematch.paths import SHIPPED

PACKAGED_PROXY = "caddy.service"
_PACKAGED_CADDY = "/usr/bin/caddy"
_PLACEHOLDER_SITE = ":80 { root * /usr/share/caddy file_server }"
_DEFAULT_PORT = 8000
_HIDDEN_FROM_SERVICES = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")
_CARRIED_OVER = ("FACEMATCH_DATABASE_URL", "FACEMATCH_ERASURE_LEDGER")
_LIST_PLUGINS = (
    "from importlib.metadata import entry_points as e; "
    "print(*{plugin.dist.name for plugin in e(group='facematch.plugins')})"
)


@dataclass(frozen=True)
class Plan:
    public_url: str
    port: int  # on loopback, for the proxy
    files: dict[Path, str]
    is_upgrade: bool
    has_own_proxy: bool
    installs_caddy: bool
    stops_placeholder: bool  # Debian's Caddy starts with a page of its own on port 80.
    old_url: str  # if the address changes


def succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


def make_plan(domain: str | None, port: int | None, own_proxy: bool | None) -> Plan:
    """Return the plan for this machine. What is not given stays as it was installed."""
    _require_suitable_machine()
    settings, installed = service.read_settings(), _installed_command()
    old_url = settings.get("FACEMATCH_PUBLIC_URL", "")
    old_domain = urlsplit(old_url).hostname
    domain = _public_domain(domain or old_domain)
    old_port = int(installed[installed.index("--port") + 1]) if installed else None
    port = port or old_port or _DEFAULT_PORT
    runs_caddy = service.unit_file(service.PROXY).exists()
    if own_proxy is None:
        own_proxy = bool(installed) and not runs_caddy

    if installed:
        _require_same_plugins(installed[0])
    if port != old_port and (problem := network.port_problem(port, "127.0.0.1")):
        raise UserError(f"{problem} Stop that program, or choose another --port.")
    program = None if own_proxy else _caddy_program()
    stops_placeholder = not own_proxy and _shows_only_placeholder()
    if not own_proxy and not runs_caddy:
        _require_web_ports(stops_placeholder)
        network.require_points_here(domain, caddy.HTTPS_PORT)
    elif not own_proxy and domain != old_domain:
        _require_same_machine(domain, str(old_domain))

    public_url = old_url if domain == old_domain else caddy.https_url(domain, caddy.HTTPS_PORT)
    if not settings:
        settings = {name: os.environ[name] for name in _CARRIED_OVER if os.environ.get(name)}
    if (ledger := settings.get("FACEMATCH_ERASURE_LEDGER")) and _is_hidden_from_services(Path(ledger)):
        raise UserError(f"The service is not allowed to see {ledger}. Keep the erasure ledger elsewhere.")
    return Plan(
        public_url,
        port,
        _files(settings, public_url, port, None if own_proxy else program or _PACKAGED_CADDY),
        is_upgrade=bool(installed),
        has_own_proxy=own_proxy,
        installs_caddy=not own_proxy and not program,
        stops_placeholder=stops_placeholder,
        old_url="" if public_url == old_url else old_url,
    )


def _require_suitable_machine() -> None:
    if not (service.ROOT / "run/systemd/system").is_dir():
        raise UserError(
            "A service needs Linux with systemd, such as a Debian or Ubuntu server. "
            "Here, use `facematch serve --domain NAME`."
        )
    if not service.is_root():
        raise UserError("Only root can install a service. Put sudo before the command.")
    for place in (Path(sys.executable), Path(sys.executable).resolve(), SHIPPED):
        if _is_hidden_from_services(place):
            raise UserError(
                f"facematch runs from {place}, which the service is not allowed to see. In your clone, run "
                "`sudo deploy/install-package`, and try again."
            )


def _is_hidden_from_services(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _HIDDEN_FROM_SERVICES)


def _public_domain(name: str | None) -> str:
    if not name:
        raise UserError("Give --domain, the name at which participants will reach this server.")
    if (domain := caddy.valid_domain(name)) == caddy.LOCAL:
        raise UserError("A service needs a public name. To try HTTPS: facematch serve --domain localhost")
    return domain


def _installed_command() -> list[str]:
    """Return the command line of the installed server, which is empty if there is none."""
    if not (unit := service.unit_file(service.SERVER)).exists():
        return []
    if not (line := re.search(r"^ExecStart=(.* -m facematch serve --port \d+.*)", unit.read_text(), re.M)):
        raise UserError(f"{unit} was not written by facematch. Stop that service, and move the file away.")
    return shlex.split(line[1])


def _require_same_plugins(old_python: str) -> None:
    """Refuse an upgrade that would take a plug-in away, since its studies would admit nobody."""

    def plugins(python: str) -> set[str]:
        listed = subprocess.run([python, "-I", "-c", _LIST_PLUGINS], capture_output=True, text=True)
        return set(listed.stdout.split())

    if old_python == sys.executable or not Path(old_python).exists():
        return
    if missing := sorted(plugins(old_python) - plugins(sys.executable)):
        raise UserError(
            f"The running release has plug-ins that this one lacks: {', '.join(missing)}. Name them after "
            f"`deploy/install-package`, or drop them with `{old_python} -m pip uninstall`, and try again."
        )


def _caddy_program() -> str | None:
    """Return Caddy's path, or None if it is missing and apt can install it."""
    if not caddy.find_caddy() and shutil.which("apt-get") and succeeds("apt-get", "install", "-s", "caddy"):
        return None
    if _is_hidden_from_services(Path(program := caddy.require_caddy())):
        raise UserError(f"A service is not allowed to see {program}. Move it to /usr/local/bin.")
    return program


def _shows_only_placeholder() -> bool:
    file = service.ROOT / "etc/caddy/Caddyfile"
    words = re.sub(r"#.*", "", file.read_text()).split() if file.exists() else []
    return " ".join(words) == _PLACEHOLDER_SITE and succeeds("systemctl", "is-enabled", PACKAGED_PROXY)


def _require_web_ports(stops_placeholder: bool) -> None:
    for port in (caddy.HTTPS_PORT,) if stops_placeholder else (caddy.HTTP_PORT, caddy.HTTPS_PORT):
        if problem := network.port_problem(port):
            raise UserError(
                f"{problem} If it serves nothing that you need, stop and disable it. "
                "To keep it and its sites, and put facematch behind it, add --own-proxy."
            )


def _require_same_machine(domain: str, old_domain: str) -> None:
    """Check a new name against the old, because Caddy holds the port that a direct check would need."""
    if not (addresses := network.resolve(domain)) or not addresses <= network.resolve(old_domain):
        raise UserError(
            f"{domain} does not point where {old_domain} does. Correct its DNS records. If {old_domain} no "
            "longer points here, run `facematch uninstall` first, which keeps the data."
        )


def _files(settings: dict[str, str], public_url: str, port: int, program: str | None) -> dict[Path, str]:
    """Return the text of each file to write. Without Caddy's `program`, there is no unit for it."""
    ledger = settings.get("FACEMATCH_ERASURE_LEDGER")
    values = {
        "python": sys.executable,
        "port": port,
        "workers": 2 if settings.get("FACEMATCH_DATABASE_URL") else 1,
        "account": service.ACCOUNT,
        "data": service.data_folder(),
        "settings": service.settings_file(),
        "ledger_folder": ledger and Path(ledger).parent,
        "caddy": program,
        "caddyfile": service.caddyfile(),
    }
    units = [service.SERVER, service.BACKUP, service.BACKUP_TIMER, *([service.PROXY] if program else [])]
    domain = str(urlsplit(public_url).hostname)
    return {
        service.settings_file(): _settings_text(settings, public_url),
        service.caddyfile(): caddy.caddyfile(domain, caddy.HTTPS_PORT, [f"127.0.0.1:{port}"]),
        **{service.unit_file(unit): render(unit, **values) for unit in units},
    }


def _settings_text(settings: dict[str, str], public_url: str) -> str:
    """Return the settings file, with all that its owner has written in it."""
    if (file := service.settings_file()).exists():
        lines = file.read_text().splitlines()
    else:
        lines = ["# After a change, run: sudo facematch install", "FACEMATCH_PROXIES=1"]
        lines += [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    if settings.get("FACEMATCH_PUBLIC_URL") != public_url:
        lines = [line for line in lines if not line.lstrip().startswith("FACEMATCH_PUBLIC_URL")]
        lines.append(f"FACEMATCH_PUBLIC_URL={public_url}")
    return "\n".join(lines) + "\n"
