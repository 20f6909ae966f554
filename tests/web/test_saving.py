import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from facematch.studies.participation.delivery import open_tab
from facematch.tasks.items import DIFFERENT, SAME
from tests.support.http import Bot, prolific_link
from tests.support.lab import pairs, right_answer, wrong_answer

GOOD = {"position": 1, "tab": 1, "response": "same", "rating": 50}
BAD_SAVES = [
    (b"", 422),
    (b"{", 422),
    (b"[]", 422),
    (b"\xff\xfe", 422),
    (b"[" * 50_000, 422),
    (b" " * 100_000, 413),
    ({**GOOD, "position": 2}, 409),
    ({**GOOD, "position": 0, "rating": 51}, 409),
    ({**GOOD, "position": -1}, 422),
    ({**GOOD, "position": 10**30}, 422),
    ({**GOOD, "position": "1"}, 422),
    ({**GOOD, "response": "Same person"}, 422),
    ({**GOOD, "response": "same\0"}, 422),
    ({**GOOD, "rating": 0}, 422),
    ({**GOOD, "rating": 101}, 422),
    ({**GOOD, "rating": None}, 422),
    ({**GOOD, "rating": True}, 422),
    ({**GOOD, "rt_ms": float("nan")}, 422),
    ({**GOOD, "rt_ms": -1}, 422),
    ({**GOOD, "correct": True}, 422),
]


@pytest.fixture
def study(lab):
    return lab.short_study()


@pytest.fixture
def bot(client, study):
    return Bot(client, prolific_link(study))


def test_a_bad_save_is_refused_and_changes_nothing(lab, client, study, bot):
    bot.save(0)
    before = lab.export(study)
    for body, status in BAD_SAVES:
        reply = client.post(
            f"{bot.address}/answers", data=json.dumps(body) if isinstance(body, dict) else body
        )
        assert (reply.status_code, "refused" in reply.json) == (status, True), body
    assert client.post(f"/s/{study.name}/{'0' * 32}/answers", json=GOOD).status_code == 404
    assert lab.export(study) == before
    assert client.post(f"{bot.address}/answers", json=GOOD).status_code == 200


def test_a_repeated_save_gets_the_first_ones_answer(lab, client, study, bot):
    def save(_):
        answer = {**GOOD, "position": 0, "rt_ms": 812.3}
        return client.application.test_client().post(f"{bot.address}/answers", json=answer).json

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(save, range(6))) == [{"saved": 0, "tab": 1}] * 6
    bot.answer()
    assert save(None) == {"saved": 0, "tab": 1}
    assert len(lab.export(study)["trials"]) == 4


def test_a_gap_says_where_to_resend_from(bot):
    bot.save(0)
    assert bot.save(3).json.items() >= {"refused": "gap", "position": 1}.items()


def test_nothing_is_taken_after_the_end(bot):
    assert bot.answer().save(4).status_code == 422


def test_an_older_tabs_answer_counts_and_it_learns_of_the_newer(bot):
    bot.open()
    assert bot.save(0).json == {"saved": 0, "tab": 2}


def test_the_code_leaves_the_server_only_when_every_answer_is_stored(client, study, bot):
    bot.answer(3)
    urls = (bot.address, f"{bot.address}?done", f"{bot.address}/state", prolific_link(study, "other"))
    assert not any("DONE1234" in client.get(url).text for url in urls)
    assert "DONE1234" in bot.answer().page().text


def test_failing_the_checks_excludes_but_still_pays(lab, client):
    study = lab.short_study(2, checks=4)
    for errors in (1, 2):
        bot = Bot(client, prolific_link(study, errors))
        bot.answer(decide=lambda n, errors=errors: (wrong_answer if n >= 6 - errors else right_answer)(n))
        assert "DONE1234" in bot.page().text
    rows = lab.export(study)["participants"]
    assert [(r["status"], r["reasons"], r["attention_errors"], r["pairs_correct"]) for r in rows] == [
        ("included", "", "1", "2"),
        ("excluded", "attention", "2", "2"),
    ]


def test_nothing_sent_depends_on_the_key_the_bin_or_being_a_check(lab, client, monkeypatch):
    """With every key flipped and the bins reversed, a browser receives the very same bytes."""
    monkeypatch.setattr("facematch.studies.participation.consent.secrets.token_hex", lambda *_: "0" * 32)
    true = pairs()
    flipped = tuple(
        replace(item, key=SAME if item.key == DIFFERENT else DIFFERENT, bin=item.bin and 21 - item.bin)
        for item in true.materials.items
    )
    received = []
    for loaded in (true, replace(true, materials=replace(true.materials, items=flipped))):
        study = lab.open_study(materials=loaded)
        bot = Bot(client, prolific_link(study, study.name))
        received.append((bot.state(), client.get(f"{bot.address}/images/0/32").data, bot.save(0).data))
    assert received[0] == received[1]
    assert len(received[0][0]["part"]["screens"]) == 1


def test_images_go_only_to_a_live_sitting_and_only_for_trials_ahead(client, study, bot):
    def status(first, count=1):
        return client.get(f"{bot.address}/images/{first}/{count}").status_code

    bot.answer(1)
    assert [status(0), status(1), status(3), status(3, 2), status(1, 0), status(10**30)] == [
        409,
        200,
        200,
        422,
        422,
        422,
    ]
    assert client.get(f"{bot.address}/images/1/1").headers["Cache-Control"] == "no-store"
    assert client.get(f"/s/{study.name}/{'0' * 32}/images/1/1").status_code == 404
    bot.answer()
    assert status(3) == 409


def test_an_answer_set_aside_is_kept_once_and_exported(lab, client, study, bot):
    report = {"kind": "set_aside", "position": 0, "reason": "=1+1", "answer": '{"response": "same"}'}
    for _ in range(2):
        assert client.post(f"{bot.address}/events", json=report).status_code == 200
    [event] = lab.export(study)["events"]
    assert (event["event"], event["message"], event["answer"]) == ("set_aside", "'=1+1", report["answer"])


def test_the_export_holds_exactly_the_answers_given_in_both_forms(lab, client):
    study = lab.open_study(["ofmt-long", "ofmt-short"])
    bot = Bot(client, prolific_link(study, "5e1234567890123456789012"))
    bot.answer(decide=lambda n: (wrong_answer if 130 <= n < 200 else right_answer)(n))
    export = lab.export(study)

    assert [(row["item"], row["response"]) for row in export["trials"]] == bot.given
    assert [int(row["position"]) for row in export["trials"]] == [*range(1, 211), *range(1, 81)]
    [person] = export["participants"]
    assert (person["ofmt_long_correct"], person["ofmt_short_threshold"]) == ("130", "12.5")
    assert sum(row["correct"] == "true" for row in export["trials"][:210] if row["kind"] == "test") == 130
    assert "5e1234" not in str(export)
    described = {(row["file"], row["column"]) for row in export["codebook"] if row["description"]}
    assert described >= {
        (f"{name}.csv", column) for name in ("participants", "trials") for column in export[name][0]
    }


def test_tabs_that_open_together_get_different_numbers(lab, bot):
    token = bot.address.rpartition("/")[2]
    with ThreadPoolExecutor(8) as pool:
        states = pool.map(lambda _: open_tab(lab.database, token, 0), range(24))
    assert sorted(state.payload["tab"] for state in states) == list(range(2, 26))
