"""Scripts and styles are served as they are, and a browser never runs those of two releases together."""

import re
import shutil
from urllib.parse import urljoin

from facematch.paths import SHIPPED
from facematch.web import static_files
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.http import Bot, prolific_link


def fetch(client, address):
    return client.get(address, buffered=True)


def modules_named_by(page):
    return set(re.findall(r'"(/static/[^"]+\.js)"', page.text))


def test_a_page_names_every_module_that_it_needs_so_that_all_load_at_once(any_lab, any_client):
    link = prolific_link(any_lab.short_study())
    pages = [any_client.get("/"), any_client.get(link), (bot := Bot(any_client, link)).page()]
    bot.answer()
    for page in [*pages, bot.page()]:
        named = modules_named_by(page)
        imported = {
            urljoin(module, relative)
            for module in named
            for relative in re.findall(r'^(?:import |\} ).*"(.+)";$', fetch(any_client, module).text, re.M)
        }
        assert imported
        assert imported <= named
        assert page.cache_control.no_store


def test_a_script_is_sent_as_it_is_and_may_be_kept(any_client):
    [address] = [each for each in modules_named_by(any_client.get("/")) if each.endswith("/outbox.js")]
    script = fetch(any_client, address)
    assert script.data == (SHIPPED / "static/runner/outbox.js").read_bytes()
    assert (script.mimetype, script.headers["X-Content-Type-Options"]) == ("text/javascript", "nosniff")
    assert script.cache_control.immutable


def test_changing_one_module_moves_them_all_and_leaves_nothing_at_the_old_addresses(
    any_lab, any_client, tmp_path, monkeypatch
):
    def restart():
        return create_app(any_lab.database, WebConfig()).test_client()

    before = modules_named_by(any_client.get("/"))
    copy = shutil.copytree(SHIPPED / "static", tmp_path / "release" / "static")
    monkeypatch.setattr(static_files, "SHIPPED", copy.parent)
    assert modules_named_by(restart().get("/")) == before  # as on a second server

    (copy / "runner" / "gestures.js").write_text("export {};")
    upgraded = restart()
    assert {fetch(upgraded, each).status_code for each in modules_named_by(upgraded.get("/"))} == {200}
    for reply in (fetch(upgraded, each) for each in before):
        assert (reply.status_code, reply.cache_control.no_store) == (404, True)
