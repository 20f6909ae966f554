"""The server's settings, read from its environment."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from facematch.errors import UserError
from facematch.store.folders import setting


@dataclass(frozen=True)
class WebConfig:
    public_url: str = ""
    proxies: int = 0
    demo: bool = False

    @classmethod
    def from_environment(cls, folder: Path, demo: bool = False) -> "WebConfig":
        public_url = setting(folder, "FACEMATCH_PUBLIC_URL").strip().rstrip("/")
        address = urlsplit(public_url)
        if public_url and (address.scheme not in ("http", "https") or not address.netloc or address.query):
            raise UserError("FACEMATCH_PUBLIC_URL must look like https://lab.example.org/faces.")
        proxies = setting(folder, "FACEMATCH_PROXIES") or "0"
        if not proxies.isdecimal():
            raise UserError("FACEMATCH_PROXIES must be the number of proxies in front of the server.")
        return cls(public_url, int(proxies), demo)

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url).path
