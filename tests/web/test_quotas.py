"""Places that made-up ids cannot hold, and that a class in one room can."""

import pytest
from sqlalchemy import select

from facematch.store.schema import sittings
from facematch.studies.participation.quotas import MOST_UNANSWERED_PLACES, origin_of
from tests.support.http import Bot, agree, prolific_link


@pytest.fixture
def client_at(client):
    def behind(address):
        own = client.application.test_client()
        own.environ_base["REMOTE_ADDR"] = address
        return own

    return behind


def let_in(client, study, people):
    return sum(agree(client, prolific_link(study, person)).status_code == 303 for person in people)


def test_one_address_holds_few_unanswered_places_against_others(lab, client_at):
    study = lab.short_study(quota=12)
    assert let_in(client_at("192.0.2.1"), study, [f"made-up-{n}" for n in range(20)]) == 12
    others = [let_in(client_at(f"198.51.100.{n}"), study, [f"real-{n}"]) for n in range(12)]
    assert sum(others) == 12 - MOST_UNANSWERED_PLACES


def test_a_class_of_sixty_gets_in_at_once_and_holds_its_places_by_answering(lab, client_at):
    study, room = lab.short_study(2, quota=60), client_at("192.0.2.1")
    pupils = [Bot(room, prolific_link(study, n)) for n in range(60)]
    for pupil in pupils:
        pupil.answer(1)
    assert let_in(client_at("198.51.100.1"), study, ["outsider"]) == 0
    with lab.database.read() as connection:
        assert set(connection.scalars(select(sittings.c.origin))) == {None}


def test_a_place_with_no_answer_lapses_in_minutes_and_only_answers_renew_one(lab, client, wait):
    study = lab.short_study(quota=2)
    idle, working = (
        Bot(client, prolific_link(study, "idle")),
        Bot(client, prolific_link(study, "working")).answer(1),
    )
    look = {"kind": "look", "position": 0, "starts": 1, "finished": False}
    rating = {"kind": "revision", "position": 0, "rating": 1, "made_at_ms": 1}

    def pretend_to_work():
        for bot in (idle, working):
            bot.open()
            for event in (look, rating):
                assert client.post(f"{bot.address}/events", json=event).status_code == 200

    wait(minutes=9)
    pretend_to_work()
    assert let_in(client, study, "a") == 0
    wait(minutes=2)
    assert let_in(client, study, "ab") == 1
    wait(minutes=108)
    pretend_to_work()
    wait(minutes=2)
    assert let_in(client, study, "cde") == 2
    assert "DONE1234" in idle.answer().page().text


def test_an_ipv6_network_is_one_origin_and_mapped_ipv4_addresses_are_not():
    assert origin_of("2001:db8::1") == origin_of("2001:db8::2:3") != origin_of("2001:db8:0:1::1")
    assert origin_of("::ffff:192.0.2.1") == origin_of("192.0.2.1") != origin_of("::ffff:192.0.2.2")
