import os
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest

from facematch.studies.prolific import api
from facematch.studies.prolific.api import Prolific, ProlificError, UncertainError
from tests.install.support import clean_environment
from tests.support.prolific import DESCRIPTION, Call, reply_errors, request_errors


def test_no_test_nor_any_server_of_theirs_can_reach_the_real_address(monkeypatch):
    addresses = [api.api_address(), *(e["FACEMATCH_PROLIFIC_API"] for e in (os.environ, clean_environment()))]
    monkeypatch.delenv("FACEMATCH_PROLIFIC_API")
    assert {urlsplit(address).hostname for address in [*addresses, api.api_address()]} == {"127.0.0.1"}
    with pytest.raises(ProlificError, match="could not be reached"):
        Prolific("token").user()


def test_an_address_that_would_carry_a_token_unencrypted_is_refused(monkeypatch):
    monkeypatch.setenv("FACEMATCH_PROLIFIC_API", "http://prolific.invalid/api/v1/")
    with pytest.raises(ProlificError, match="https://"):
        api.api_address()


def test_the_server_starts_without_loading_httpx():
    code = "import sys, facematch.web.app, facematch.studies.prolific.syncing; print('httpx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.skipif(not DESCRIPTION.exists(), reason="Prolific's OpenAPI description is not in ../shared")
def test_the_stand_in_notices_what_breaks_prolifics_description():
    def errors(route, body=None, **query):
        return " ".join(request_errors(Call(route, "", query, body, "lab")))

    assert errors("POST study-cost-calculator", {"reward": 1, "total_available_places": 1}) == ""
    assert "not of type 'number'" in errors("POST study-cost-calculator", {"reward": "1"})
    assert "rewards is unknown" in errors("POST studies", {"rewards": 1})
    assert "study is missing" in errors("GET submissions", page="1")
    assert errors("GET participant-groups")
    assert errors("POST studies/{id}/publish") == "there is no such call"
    assert reply_errors("GET submissions/{id}", 200, {"id": "1"})


@pytest.mark.parametrize("status", [429, 500, 503])
def test_reading_is_tried_again_but_not_for_ever(prolific, status):
    prolific.fail("GET users/me", status, times=2)
    assert Prolific(prolific.token).user().email == "lab@example.org"
    prolific.fail("GET users/me", status)
    with pytest.raises(ProlificError):
        Prolific(prolific.token).user()
    assert prolific.count("GET users/me") == 6


@pytest.mark.parametrize("how", ["hang", "drop", "garbage"])
def test_a_call_without_a_usable_reply_ends_in_time_and_is_uncertain(prolific, how):
    prolific.fail("*", how)
    began = time.monotonic()
    with pytest.raises(UncertainError):
        Prolific(prolific.token, within_s=0.3).user()
    assert time.monotonic() - began < 2


@pytest.mark.parametrize("odd", ["../users/me", "..", "a?b=c", "a#b", "ä b"])
def test_an_id_from_a_link_stays_one_part_of_the_path(prolific, odd):
    with pytest.raises(api.NotFoundError):
        Prolific(prolific.token).submission(odd)
    assert [(call.route, call.path_id) for call in prolific.calls] == [("GET submissions/{id}", odd)]
