"""Make page.zip, the page that runs a sitting, with the code of commit 6a47377. Run it as make.py says."""

import re
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from facematch.store.database import database_url
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.conftest import open_lab
from tests.support.http import agree, prolific_link

with tempfile.TemporaryDirectory() as folder:
    for lab in open_lab(database_url(Path(folder)), Path(folder)):
        client = create_app(lab.database, WebConfig()).test_client()
        page = client.get(agree(client, prolific_link(lab.short_study())).location).text
        with ZipFile(Path(__file__).with_name("page.zip"), "w", ZIP_DEFLATED) as archive:
            archive.writestr("page.html", page)
            for path in re.findall(r'(?:src|href)="/([^"]+)"', page):
                archive.writestr(path, client.get(f"/{path}").data)
