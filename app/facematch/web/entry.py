"""From the link to consent. A GET here never writes, so a link preview takes no place."""

import secrets
import time

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from facematch.studies.recruiters import Outcome
from facematch.studies.study import get_study
from facematch.studies.taking.arrival import (
    Arrival,
    IdNeededError,
    TurnedAwayError,
    read_link,
    require_id,
    welcome,
)
from facematch.studies.taking.consent import Consent, Device, count_refusal, start_sitting
from facematch.studies.taking.device_check import device_requirements
from facematch.web.context import database
from facematch.web.pages import exit_page, page, storage_key
from facematch.web.throttle import throttle

# A lecture theatre, or a whole launch seen through a proxy, shares one address.
ENTRY_RATE = "1200/minute"

blueprint = Blueprint("entry", __name__, url_prefix="/s/<name>")


def _arrive(name: str) -> Arrival:
    g.study = get_study(database(), name)
    g.arrival = arrival = read_link(g.study, request.args)
    require_id(arrival, request.args)
    return arrival


def _storage_key(arrival: Arrival) -> str:
    return storage_key(arrival.study, arrival.source, arrival.wave, arrival.recruiter_id)


def _leave(arrival: Arrival, outcome: Outcome) -> str:
    study = arrival.study
    way_out = study.exit(
        arrival.source, arrival.wave, outcome, arrival.params.get(study.recruiter.id_param, "")
    )
    return exit_page(study, arrival.source, outcome, way_out)


@blueprint.get("", strict_slashes=False)
def link(name: str) -> ResponseReturnValue:
    arrival = _arrive(name)
    if token := welcome(database(), arrival, time.time()):
        return redirect(url_for("runner.sitting_page", name=name, token=token), 303)
    nonce = secrets.token_urlsafe(24)
    key = "" if arrival.recruiter_id else _storage_key(arrival)
    return page(
        "consent",
        arrival.study,
        arrival.source,
        nonce=nonce,
        storage_key=key,
        requirements=device_requirements(database(), arrival),
    )


@blueprint.post("", strict_slashes=False)
def decide(name: str) -> ResponseReturnValue:
    throttle(ENTRY_RATE, "entry")
    arrival = _arrive(name)
    decision = request.form.get("decision")
    if decision == "decline":
        count_refusal(database(), arrival)
        return _leave(arrival, "no_consent")
    if decision == "incompatible":
        return _leave(arrival, "incompatible")
    if decision != "agree":
        abort(400)
    token = start_sitting(database(), arrival, _consent(), time.time())
    return redirect(url_for("runner.sitting_page", name=name, token=token), 303)


def _consent() -> Consent:
    try:
        device = Device.model_validate_json(request.form.get("device") or "{}")
    except ValidationError:
        device = Device()  # An odd browser is no reason to turn someone away.
    try:
        return Consent.model_validate({**request.form.to_dict(), "device": device})
    except ValidationError:
        abort(400)


@blueprint.errorhandler(IdNeededError)
def ask_for_id(needed: IdNeededError) -> ResponseReturnValue:
    replaced = (needed.param.lower(), "typed")
    kept = {name: value for name, value in request.args.items() if name.lower() not in replaced}
    return page("ask_id", g.study, g.arrival.source, needed=needed, kept=kept)


@blueprint.errorhandler(TurnedAwayError)
def turn_away(turned: TurnedAwayError) -> ResponseReturnValue:
    if "arrival" not in g:
        return page("notice", g.study, reason=turned.reason), 404
    arrival: Arrival = g.arrival
    if turned.reason == "full":
        return _leave(arrival, "full")
    known_here = turned.reason == "already_started"
    return page(
        "notice",
        g.study,
        arrival.source,
        reason=turned.reason,
        when=turned.when,
        storage_key=_storage_key(arrival),
        resume_at_once=known_here,
    )
