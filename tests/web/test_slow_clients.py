import resource
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from tests.support.server import Server

OPENINGS = [
    b"",
    b"GET /healthz HTTP/1.1\r\nHost: half a hea",
    b"POST /s/a/b/answers HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n{",
    b"GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
]


def test_stalled_clients_keep_nobody_out_even_past_the_usual_limit_of_open_files(sqlite_lab):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
        try:
            server = stack.enter_context(Server(sqlite_lab))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        stalled = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(160)
        ]
        for client, opening in zip(stalled, OPENINGS * 40, strict=True):
            client.sendall(opening)
        for _ in range(3):
            with closing(HTTPConnection("127.0.0.1", server.port, timeout=20)) as other:
                other.request("GET", "/healthz")
                assert other.getresponse().status == 200
        stalled[1].sendall(b"d\r\n\r\n")
        assert stalled[1].recv(100).startswith(b"HTTP/1.1 200")
    assert server.log.read_text() == ""


def test_a_client_that_stalls_in_mid_request_is_hung_up_on(sqlite_lab):
    impatient = (
        "from facematch import cli; from facematch.web import server; server.STALL_SECONDS = 1; cli.main()"
    )
    with Server(sqlite_lab, program=("-c", impatient)) as server:
        for opening, reply in [(OPENINGS[1], b""), (OPENINGS[2], b"HTTP/1.1 408")]:
            with socket.create_connection(("127.0.0.1", server.port), timeout=20) as client:
                client.sendall(opening)
                assert b"".join(iter(lambda: client.recv(1000), b""))[:12] == reply
    assert server.log.read_text() == ""
