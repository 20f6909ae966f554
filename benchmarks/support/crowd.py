"""Browsers reduced to their requests, light enough to run thousands beside the server."""

import asyncio
import re
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from benchmarks.support.contender import TRIALS
from benchmarks.support.servers import STUDY_PATH, Server
from facematch.studies.participation.delivery import LARGEST_BUNDLE

BYTES_A_SECOND = 20e6 / 8  # each browser's line
CONNECTIONS = 6  # that a browser opens to one host
Record = dict[str, list[float]]  # waits in ms, by kind of request


class Reply(NamedTuple):
    head: str
    body: bytes


class Link:
    """One kept-alive connection."""

    def __init__(self, server: Server, waits: Record) -> None:
        self.server, self.waits = server, waits
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, kind: str, path: str, body: str | None = None) -> Reply:
        form = "json" if body and body[0] == "{" else "x-www-form-urlencoded"
        about = f"Content-Type: application/{form}\r\nContent-Length: {len(body or '')}"
        request = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n{about}\r\n\r\n"
        start, tls = time.perf_counter(), self.server.tls
        async with asyncio.timeout(8):
            self.streams = self.streams or await asyncio.open_connection(
                "127.0.0.1", self.server.port, limit=1 << 22, ssl=tls, server_hostname=tls and "localhost"
            )
            reader, writer = self.streams
            writer.write((request + (body or "")).encode())
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            assert head[9:12] in ("200", "303"), f"{kind}: {head[9:12]}"
            reply = Reply(head, await reader.readexactly(int(re.findall(r"Content-Length: (\d+)", head)[0])))
        self.waits[kind].append(1000 * (time.perf_counter() - start))
        await asyncio.sleep(len(reply.body) / BYTES_A_SECOND)
        return reply

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()


async def arrive(link: Link) -> str:
    """Fetch everything from the study's link to the last picture, and return the sitting's path."""
    links = [link, *(Link(link.server, link.waits) for _ in range(CONNECTIONS - 1))]
    cached: set[str] = set()

    async def open_page(path: str) -> None:
        async def fetch_files(each: Link) -> None:
            for file in files:
                await each.send("file", file)

        page = (await link.send("page", path)).body.decode()
        wanted = set(re.findall(r'<(?:link|script)[^>]* (?:href|src)="(/[^"]+)"', page))
        files = iter(wanted - cached)
        cached.update(wanted)
        await asyncio.gather(*map(fetch_files, links))

    entry = f"{STUDY_PATH}?PROLIFIC_PID={secrets.token_hex(12)}&STUDY_ID=1&SESSION_ID={secrets.token_hex(12)}"
    await open_page(entry)
    agreed = await link.send("page", entry, f"decision=agree&version=1&nonce={secrets.token_hex(12)}")
    sitting: str = re.findall(r"Location: (\S+)", agreed.head)[0]
    await open_page(sitting)
    await link.send("page", f"{sitting}/open", "")
    first, size = 0, 2
    while count := min(size, TRIALS - first):
        await link.send("bundle", f"{sitting}/images/{first}/{count}")
        first, size = first + count, min(3 * size, LARGEST_BUNDLE)
    for each in links[1:]:
        each.close()
    return sitting


@contextmanager
def hold_up(server: Server, sitting: str, position: int, each: int) -> Iterator[None]:
    """Clients that say nothing, trickle a head, trickle a body, sip at bundles, or never hang up."""
    rest = "HTTP/1.1\r\nHost: localhost\r\n"
    openings = {
        "": False,
        f"GET /healthz {rest}X-Slow: ": True,
        f"POST {sitting}/answers {rest}Content-Length: 5000\r\n\r\n": True,
        # Several at once, because loopback's buffers would swallow one.
        f"GET {sitting}/images/{position + 50}/32 {rest}\r\n" * 8: False,
        f"GET /healthz {rest}Connection: close\r\n\r\n": False,
    }
    clients: dict[socket.socket, bool] = {}
    stop = threading.Event()

    def dawdle() -> None:
        while not stop.wait(1):
            for client, trickles in clients.items():
                with suppress(OSError):
                    client.send(b" ") if trickles else client.recv(10_000)

    with ExitStack() as stack:
        for opening, trickles in [*openings.items()] * each:
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            if server.tls:
                client = stack.enter_context(server.tls.wrap_socket(client, server_hostname="localhost"))
            client.sendall(opening.encode())
            client.setblocking(False)
            clients[client] = trickles
        time.sleep(1)
        threading.Thread(target=dawdle).start()
        stack.callback(stop.set)
        yield
