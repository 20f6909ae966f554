import pytest

from tests.support.https import DOMAIN, keep_on_loopback, pebble


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve. Nothing listens at 127.0.0.2, which stands for another machine."""
    known = {DOMAIN: ["127.0.0.1"], "localhost": ["127.0.0.1"]}
    keep_on_loopback(monkeypatch.setattr, known)
    return known


@pytest.fixture
def authority(tmp_path_factory, monkeypatch):
    """pebble, which this process trusts, and which the `caddy` on PATH asks for certificates."""
    with pebble(tmp_path_factory.mktemp("pebble")) as running:
        monkeypatch.setenv("SSL_CERT_FILE", str(running.root))
        monkeypatch.setenv("PATH", str(running.bin), prepend=":")
        yield running
