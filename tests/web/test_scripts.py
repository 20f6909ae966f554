import re
from collections import Counter

import pytest

from facematch.web.scripts import PAGE_SCRIPTS


@pytest.mark.parametrize("name", PAGE_SCRIPTS)
def test_a_pages_script_needs_no_other_file_and_its_modules_share_no_name(any_client, name):
    script = any_client.get(f"/scripts/{name}.js")
    assert script.mimetype == "text/javascript"
    assert not re.findall(r"^import\b.*", script.text, re.MULTILINE)
    names = Counter(
        re.findall(r"^(?:export )?(?:async )?(?:const|let|function|class) (\w+)", script.text, re.M)
    )
    assert names["find"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_a_browser_checks_its_copy_of_a_script_each_time(any_client):
    first = any_client.get("/scripts/runner.js")
    assert first.cache_control.no_cache
    assert (
        any_client.get("/scripts/runner.js", headers={"If-None-Match": first.headers["ETag"]}).status_code
        == 304
    )
    assert any_client.get("/scripts/runner.js", headers={"If-None-Match": '"old"'}).data == first.data
    assert any_client.get("/scripts/other.js").status_code == 404
