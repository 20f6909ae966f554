"""An experimenter at the console, over HTTP or in a browser."""

import html
import re

from facematch.catalogue import all_tests
from facematch.studies.access.accounts import add_user, list_users, one_time_link
from facematch.studies.access.membership import add_member
from facematch.studies.design.draft import draft_of
from facematch.studies.design.form_fields import fields_of


def member_link(lab, user="ada", studies=(), materials=()):
    """A one-time path for a user who is a member of these."""
    if user not in list_users(lab.database):
        add_user(lab.database, user, None)
    for kind, names in (("study", studies), ("materials", materials)):
        for name in names:
            add_member(lab.database, kind, getattr(name, "name", name), user)
    return one_time_link(lab.database, user)


class Experimenter:
    """A signed-in test client. Paths are below /console, and forms carry the CSRF token."""

    def __init__(self, client, lab, user="ada", studies=(), materials=()):
        self.client = client.application.test_client()
        home = self.client.get(member_link(lab, user, studies, materials), follow_redirects=True)
        self.csrf_token = csrf_token(home)

    def get(self, path, **options):
        return self.client.get(f"/console{path}", **options)

    def post(self, path, follow=True, **form):
        data = {"csrf_token": self.csrf_token, **form}
        return self.client.post(f"/console{path}", data=data, follow_redirects=follow)


def form_of(file):
    """What the Design form sends for a study's file when nothing is touched."""
    fields = fields_of(draft_of(file), {test: [] for test in all_tests()}, None).walk()
    return {
        f.path: [row.key for row in f.children] if f.kind == "rows" else f.values for f in fields if f.path
    }


def hidden_fields(page):
    """What a page's forms would send back without anything being typed."""
    found = re.findall(r'<input type="hidden" name="(.*?)" value="(.*?)">', page.text, re.DOTALL)
    return {name: html.unescape(value) for name, value in found}


def csrf_token(page):
    return re.search(r'name="csrf_token" value="(.*?)"', page.text)[1]
