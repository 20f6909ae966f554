"""Second installations, the files that releases left, and what damage and restores leave behind."""

import lzma
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select

from facematch.store.schema import metadata
from tests.conftest import empty_database, open_lab
from tests.support.console import csrf_token

RELEASES = Path(__file__).parents[1] / "data" / "releases"


@contextmanager
def another_lab(request, kind, folder=None):
    """An installation on that kind of database, by default in a new folder."""
    folder = folder or request.getfixturevalue("tmp_path_factory").mktemp("another")
    labs = open_lab(empty_database(request, folder, kind), folder)
    try:
        yield next(labs)
    finally:
        next(labs, None)


def unpack(release, name, folder):
    (folder / name).write_bytes(lzma.decompress((RELEASES / release / f"{name}.xz").read_bytes()))
    return folder / name


def everything(lab):
    with lab.database.read() as connection:
        return str([connection.execute(select(table)).all() for table in metadata.sorted_tables]).encode()


def overwrite(file, start, new):
    with file.open("rb+") as opened:
        opened.seek(start)
        opened.write(new)


def sign_in(app, name, password):
    """Return a signed-in test client, or None if the password does not work."""
    client = app.test_client()
    form = {"csrf_token": csrf_token(client.get("/console/sign-in")), "name": name, "password": password}
    status = client.post("/console/sign-in", data=form).status_code
    assert status in (303, 401)
    return client if status == 303 else None
