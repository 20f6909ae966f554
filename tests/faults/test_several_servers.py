"""Two servers on one PostgreSQL, behind the nginx configuration that is shipped."""

import re
import shutil
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from facematch.paths import SHIPPED
from facematch.store.database import Database
from tests.support.console import member_link
from tests.support.crowd import Crowd, stored
from tests.support.lab import Lab
from tests.support.nginx import find_nginx, nginx
from tests.support.postgres import postgres_cluster
from tests.support.server import Server

QUOTA, RUSH = 5, 12


@contextmanager
def started_at_the_same_instant(lab):
    """An unfinished transaction holds both at the start of their migration, and then lets go."""
    servers = [Server(lab, {"FACEMATCH_PROXIES": "1"}) for _ in range(2)]
    waiting = text("SELECT count(*) FROM pg_locks WHERE NOT granted")
    try:
        with ThreadPoolExecutor() as pool, lab.database.engine.connect() as gate:
            gate.execute(text("CREATE TABLE alembic_version ()"))
            starts = [pool.submit(server.start) for server in servers]
            while gate.scalar(waiting) < len(servers) and not any(start.done() for start in starts):
                time.sleep(0.05)
        for start in starts:
            start.result()
        yield servers
    finally:
        for server in servers:
            server.kill()


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    find_nginx()
    folder = tmp_path_factory.mktemp("farm")
    with (
        postgres_cluster() as cluster,  # its own, since it gets crashed
        closing(Database(cluster.create_database(), folder)) as database,
        started_at_the_same_instant(lab := Lab(database, folder)) as servers,
        nginx(folder, [server.port for server in servers]) as port,
    ):
        trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
        yield SimpleNamespace(
            cluster=cluster,
            lab=lab,
            servers=servers,
            connect=lambda: HTTPSConnection("127.0.0.1", port, timeout=10, context=trust),
        )


def ask(farm, method, path, body=None, **headers):
    with closing(farm.connect()) as connection:
        connection.request(method, path, body, headers)
        with connection.getresponse() as reply:
            return SimpleNamespace(status=reply.status, headers=reply.headers, text=reply.read().decode())


def test_two_servers_started_at_once_migrate_once(farm):
    with farm.lab.database.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM alembic_version")) == 1
    assert [server.log.read_text() for server in farm.servers] == ["", ""]


def test_a_login_holds_on_both_servers_and_only_the_console_takes_large_bodies(farm):
    cookie = ask(farm, "GET", member_link(farm.lab)).headers["Set-Cookie"]
    assert "Secure" in cookie
    signed_in = {"Cookie": cookie.partition(";")[0]}
    assert [ask(farm, "GET", "/console/materials", **signed_in).status for _ in range(4)] == [200] * 4

    def upload(path, megabytes):
        return ask(farm, "POST", path, **signed_in, **{"Content-Length": megabytes * 10**6}).status

    assert [upload("/s/any", 2), upload("/console/studies", 60), upload("/console/materials", 3000)] == [
        413
    ] * 3
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    body = b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n%b\r\n--b--' % bytes(
        60 * 10**6
    )
    assert (
        "The form was incomplete" in ask(farm, "POST", "/console/materials", body, **signed_in, **form).text
    )


@pytest.mark.parametrize("victim", [0, 1, "database"])
def test_a_crash_during_a_rush_loses_no_answer_and_gives_no_place_twice(farm, victim):
    study = farm.lab.open_study(quota=QUOTA)
    with Crowd(farm.connect, study, RUSH, pause_s=0.02) as crowd:
        crowd.await_saves(1)
        if victim == "database":
            farm.cluster.restart("immediate")
        else:
            farm.servers[victim].kill()
        crowd.await_saves(60)
    if victim == "database":
        assert crowd.failures
    else:
        farm.servers[victim].start()

    assert (len(crowd.admitted), len(crowd.turned_away)) == (QUOTA, RUSH - QUOTA)
    assert stored(farm.lab, study) == (sorted(crowd.admitted), sorted(crowd.acknowledged))
    assert [(farm.lab.folder / log).read_text() for log in ("access.log", "error.log")] == ["", ""]


def test_scripts_load_while_the_two_servers_run_different_releases(sqlite_lab, tmp_path):
    release = shutil.copytree(SHIPPED / "static", tmp_path / "release" / "static")
    (release / "runner" / "added.js").write_text("export {};")
    upgraded = (
        "import pathlib; from facematch.web import static_files; "
        f"static_files.SHIPPED = pathlib.Path({str(release.parent)!r}); import facematch.__main__"
    )
    with (
        Server(sqlite_lab) as old,
        Server(sqlite_lab, program=("-c", upgraded)) as new,
        nginx(tmp_path, [old.port, new.port]) as port,
    ):
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        proxy = SimpleNamespace(connect=lambda: HTTPSConnection("127.0.0.1", port, timeout=10, context=trust))
        scripts = {re.search(r'src="(.+?)"', ask(proxy, "GET", "/").text)[1] for _ in range(4)}
        assert len(scripts) == 2
        assert {ask(proxy, "GET", script).status for script in scripts for _ in range(4)} == {200}
