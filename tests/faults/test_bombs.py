"""Real bombs, each of which would take more memory than the process is allowed."""

import io
import re
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
import xlsxwriter
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import stream_encode_multipart

from tests.support.console import Experimenter
from tests.support.lab import picture
from tests.support.server import Server

MEMORY_CAP = 300_000_000
MEGABYTE = bytes(1_000_000)


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It measures memory as Linux reports it.")


def png_of_side(side, rgba=None):
    """Black and white, or all of one colour."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", side, side, *((8, 6) if rgba else (1, 0)), 0, 0, 0)
    row, packer = b"\0" + (bytes(rgba) * side if rgba else bytes(side // 8)), zlib.compressobj(1)
    rows = b"".join(packer.compress(row) for _ in range(side)) + packer.flush()
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


@pytest.fixture(scope="module")
def heavy(tmp_path_factory):
    """A folder of files that each take gigabytes if they are read carelessly."""
    folder = tmp_path_factory.mktemp("heavy")
    with xlsxwriter.Workbook(folder / "repeats.xlsx") as book:
        sheet, text = book.add_worksheet(), "x" * 32_000
        sheet.write_row(0, 0, ["item", "left", "same"])
        for row in range(1, 20_000):
            sheet.write_row(row, 0, [text] * 3)
    for n in (1, 2):
        (folder / f"{n}.png").write_bytes(png_of_side(8900, (200, 50 * n, 0, 128)))
    (folder / "photos.csv").write_text("item,left,right,same\na,1.png,2.png,true\n")
    with (folder / "ratings.csv").open("w") as file:
        file.write(f"judge,group,{','.join(f'p{n}' for n in range(1000))}\nkey,{',1,0' * 500}\n")
        file.writelines(f"j{n},g{',-1' * 1000}\n" for n in range(20_000))
    with (folder / "long.toml").open("wb") as file:
        file.truncate(1_500_000_000)
    (folder / "nested.toml").write_text("a." * 30_000 + "a = 1")
    return folder


@linux_only
@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("materials check repeats.xlsx", "takes more than 700 MB"),
        ("materials check photos.csv", "No problems"),
        ("experts ratings.csv --out out", "the limit is 2,000,000 judges times pairs"),
        ("study add long.toml --data data", "longer than 1,000,000 characters"),
    ],
)
def test_a_command_reads_or_refuses_within_the_documented_memory(heavy, command, outcome):
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", measure, sys.executable, "-m", "facematch", *command.split()]
    done = subprocess.run(words, cwd=heavy, capture_output=True, text=True)
    assert outcome in done.stdout + done.stderr
    assert int(done.stdout.split()[-1]) < 850_000  # kB


@linux_only
def test_no_upload_swells_the_worker_that_serves_participants(any_lab, any_client, heavy):
    ada = Experimenter(any_client, any_lab)
    cookie = f"facematch={ada.client.get_cookie('facematch', path='/console').value}"

    def upload(path, field, files):
        form = MultiDict({"csrf_token": ada.csrf_token, "upload": ""})
        form.setlist(field, [FileStorage(io.BytesIO(data), name) for name, data in files])
        body, length, boundary = stream_encode_multipart(form)
        kind = f"multipart/form-data; boundary={boundary}"
        with body, closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as link:
            link.request(
                "POST", path, body, {"Cookie": cookie, "Content-Type": kind, "Content-Length": length}
            )
            with link.getresponse() as reply:
                return reply.status, reply.read().decode()

    def named(*names):
        return [(name, (heavy / name).read_bytes()) for name in names]

    def peak_kb():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1])

    with Server(any_lab) as server:
        [worker] = psutil.Process(server.process.pid).children()
        before = peak_kb()
        assert upload("/console/materials", "files", named("photos.csv", "1.png", "2.png"))[0] == 303
        for path, field, files, cause in [
            ("/console/materials", "files", named("repeats.xlsx"), "700 MB"),
            (
                "/console/materials",
                "files",
                [(f"{n}.jpg", MEGABYTE[:400_000]) for n in range(300)],
                "manifest",
            ),
            ("/console/new-study", "file", named("nested.toml"), "nested.toml"),
        ]:
            status, page = upload(path, field, files)
            assert (status, cause in page.partition('role="alert"')[2][:400]) == (422, True)
        assert peak_kb() - before < 50_000


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
def test_bombs_and_paths_out_of_a_zip_are_each_refused_under_a_memory_cap(tmp_path):
    names = ["huge.jpg", "liar.jpg", "pixels.png", "../escaped.jpg"]
    rows = "".join(f"{n},{name},fine.jpg,false\n" for n, name in enumerate(names))
    (folder := tmp_path / "inner").mkdir()
    with zipfile.ZipFile(folder / "set.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("set.csv", f"item,left,right,same\n{rows}")
        archive.writestr("fine.jpg", picture(1)[1])
        archive.writestr("../escaped.jpg", picture(2)[1])
        archive.writestr("pixels.png", png_of_side(20_000))
        for name in ("huge.jpg", "liar.jpg"):
            with archive.open(name, "w") as member:
                member.writelines([MEGABYTE] * (MEMORY_CAP // len(MEGABYTE)))
        archive.getinfo("liar.jpg").file_size = 1000

    capped = (
        f"import resource; resource.setrlimit({resource.RLIMIT_DATA}, ({MEMORY_CAP},) * 2); "
        "from facematch.cli import main; main()"
    )
    command = [sys.executable, "-c", capped, "materials", "check", "set.zip"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)

    assert done.returncode == 1
    causes = ["is larger than", "is damaged", "pixels", "outside"]
    for line, name, cause in zip(done.stderr.splitlines()[1:], names, causes, strict=True):
        assert cause in line.partition(name)[2]
    assert [path.name for path in tmp_path.rglob("*")] == ["inner", "set.zip"]


@pytest.mark.parametrize("path", ["/s/{}?PROLIFIC_PID=a", "/s/{}/0/answers", "/s/{}/0/events"])
def test_an_oversized_body_is_refused_before_any_of_it_is_sent(site, path):
    headers = {"Content-Length": 10**10, "Content-Type": "application/x-www-form-urlencoded"}
    with closing(HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.request("POST", path.format(site.lab.short_study().name), None, headers)
        with connection.getresponse() as reply:
            assert reply.status == 413
