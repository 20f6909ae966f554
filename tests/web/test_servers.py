"""What holds under both gunicorn and waitress, which serves on Windows."""

import socket
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from facematch.store.database import CONNECTIONS_PER_SERVER
from facematch.web.console.accounts import SIGN_IN_RATE
from facematch.web.console.guard import LARGEST_UPLOAD
from tests.support.console import csrf_token, member_link
from tests.support.crowd import Crowd, stored
from tests.support.maintenance import another_lab
from tests.support.server import Server

WAITRESS = ("-c", "from facematch.web import server; server.HAS_GUNICORN = False; import facematch.__main__")
PROGRAMS = {"gunicorn": ("-m", "facematch"), "waitress": WAITRESS}


@pytest.fixture(scope="module", params=PROGRAMS)
def server(request):
    with (
        another_lab(request, "sqlite") as lab,
        Server(lab, {"FACEMATCH_PROXIES": "1"}, program=PROGRAMS[request.param]) as running,
    ):
        assert ask(running, "GET", "/healthz").headers["Server"].startswith(request.param)
        yield running


def connect(server):
    return HTTPConnection("127.0.0.1", server.port, timeout=60)


def ask(server, method, path, body=None, headers=None):
    with closing(connect(server)) as connection:
        connection.request(method, path, body, headers or {})
        with connection.getresponse() as reply:
            return SimpleNamespace(status=reply.status, headers=reply.headers, text=reply.read().decode())


def cookie(reply):
    return {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def test_answers_are_stored_and_nothing_is_logged(server):
    study = server.lab.open_study()
    with Crowd(lambda: connect(server), study, 5) as crowd:
        crowd.await_saves(50)
    assert stored(server.lab, study) == (sorted(crowd.admitted), sorted(crowd.acknowledged))
    assert server.log.read_text() == ""


def test_each_address_behind_the_proxy_has_its_own_rate_limit(server):
    page = ask(server, "GET", "/console/sign-in")

    def try_from(address):
        headers = {
            **cookie(page),
            "X-Forwarded-For": address,
            "Content-Type": "application/x-www-form-urlencoded",
        }
        return ask(server, "POST", "/console/sign-in", f"csrf_token={csrf_token(page)}", headers).status

    allowed = int(SIGN_IN_RATE.partition("/")[0])
    assert [try_from("192.0.2.1") for _ in range(allowed + 1)] == [400] * allowed + [429]
    assert try_from("192.0.2.2") == 400  # The form is incomplete, but it was looked at.


def test_links_use_the_scheme_host_and_path_that_the_proxy_names(server):
    study = server.lab.short_study()
    signed_in = cookie(ask(server, "GET", member_link(server.lab, studies=[study])))
    forwarded = {
        "X-Forwarded-Proto": "https",
        "X-Forwarded-Host": "example.org",
        "X-Forwarded-Prefix": "/lab",
    }
    page = ask(server, "GET", f"/console/studies/{study.name}/launch", headers=signed_in | forwarded)
    assert f"https://example.org/lab/s/{study.name}?" in page.text


@pytest.mark.parametrize(("size", "is_refused"), [(LARGEST_UPLOAD, False), (LARGEST_UPLOAD + 1, True)])
def test_an_upload_may_be_as_large_as_the_console_says(server, size, is_refused):
    headers = {
        **cookie(ask(server, "GET", member_link(server.lab))),
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": size,
    }
    with closing(connect(server)) as connection:
        connection.request("POST", "/console/materials", headers=headers)
        connection.sock.shutdown(socket.SHUT_WR)  # The size alone decides, so the body is not sent.
        assert connection.sock.recv(12).endswith(b" 413") == is_refused


def test_six_workers_share_one_bounded_set_of_postgresql_connections(request):
    others = "datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
    with another_lab(request, "postgres") as lab:
        study, counts = lab.open_study(), []
        with (
            Server(lab, command=("serve", "--workers", "6")) as server,
            Crowd(lambda: connect(server), study, 50) as crowd,
        ):
            for _ in range(10):
                crowd.await_saves(50)
                with lab.database.read() as connection:
                    counts.append(
                        connection.scalar(text(f"SELECT count(*) FROM pg_stat_activity WHERE {others}"))
                    )
        assert 0 < max(counts) <= CONNECTIONS_PER_SERVER
        assert crowd.failures == []
