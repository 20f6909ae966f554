import re

import pytest

from tests.docs.manual import PAGES, README, ROOT, prose, shipped_text


def links(page):
    """Each link within the repository, as its file and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page.read_text("utf-8")))
    return {((page.parent / file).resolve() if file else page, anchor) for file, anchor in found}


def anchors(page):
    """The headings, as GitHub spells them in links."""
    headings = re.findall(r"^#+ (.*)", prose(page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_heading_that_exist(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {README, *(file for file, _ in links(README))} == set()


def test_every_page_that_the_product_names_exists():
    named = set(re.findall(r"docs/[\w/-]+\.md", shipped_text()))
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()
