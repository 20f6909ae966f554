"""An experimenter at the console, over HTTP or in a browser."""

import re

from facematch.studies.access.accounts import add_user, list_users, one_time_link
from facematch.studies.access.membership import add_member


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


def csrf_token(page):
    return re.search(r'name="csrf_token" value="(.*?)"', page.text)[1]
