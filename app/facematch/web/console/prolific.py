"""The pages for Prolific's API: an experimenter's token, a link's draft, and the upkeep of its listing."""

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from facematch.errors import UserError
from facematch.rules.settings import CONTROL
from facematch.studies.design import launching
from facematch.studies.prolific import drafts, listings, tokens
from facematch.studies.prolific.listings import Slot
from facematch.studies.prolific.money import format_money
from facematch.studies.prolific.syncing import sync
from facematch.web.console import launch
from facematch.web.console.guard import redisplay_on_error
from facematch.web.context import config, database

blueprint = Blueprint("prolific", __name__)
blueprint.add_app_template_filter(format_money, "money")


@blueprint.get("/account/prolific")
def token_page() -> str:
    return render_template(
        "console/prolific_token.html", account=tokens.find_account(database(), g.login.user)
    )


@blueprint.post("/account/prolific")
@redisplay_on_error(token_page)
def change_token() -> ResponseReturnValue:
    """Save or remove the token. Someone who was on their way to a draft or to Payment goes on to it."""
    if "remove" in request.form:
        tokens.remove_token(database(), g.login.user)
        flash("Your token is removed from this server. It works until you delete it on Prolific too.")
        return redirect(url_for(".token_page"), 303)
    tokens.save_token(database(), g.login.user, request.form.get("token", ""))
    flash("Your Prolific token is saved.")
    if not (study := request.args.get("study")):
        return redirect(url_for(".token_page"), 303)
    if "wave" not in request.args:
        return redirect(url_for("console.payment.page", study=study), 303)
    return redirect(url_for(".draft_page", study=study, wave=_slot().wave, group=_slot().group), 303)


def _slot() -> Slot:
    return Slot(request.args.get("wave", 1, int), request.args.get("group", CONTROL))


@blueprint.get("/studies/<study>/launch/prolific")
def draft_page(study: str) -> ResponseReturnValue:
    return _draft_form()


def _draft_form(**priced: object) -> ResponseReturnValue:
    slot = _slot()
    try:
        drafts.require_ready(database(), g.study, slot, config().public_url)
        if not (account := tokens.find_account(database(), g.login.user)):
            return redirect(url_for(".token_page", study=g.study.name, wave=slot.wave, group=slot.group), 303)
        projects = drafts.list_projects(account)
    except UserError as error:
        g.error = g.get("error") or error
        return render_template("console/prolific_draft.html", slot=slot)
    minutes = launching.minutes(g.study, slot.wave)
    return render_template(
        "console/prolific_draft.html",
        slot=slot,
        account=account,
        projects=projects,
        typed=request.form or {"minutes": minutes, "places": drafts.quota_of(g.study, slot) or ""},
        **priced,
    )


@blueprint.post("/studies/<study>/launch/prolific")
@redisplay_on_error(draft_page)
def price_or_create(study: str) -> ResponseReturnValue:
    slot, account = _slot(), tokens.get_account(database(), g.login.user)
    terms = drafts.read_terms(g.study, slot, request.form, account.currency)
    if "create" not in request.form:
        return _draft_form(terms=terms, total=account.api.cost(terms.reward, terms.places))
    if drafts.create_draft(database(), g.study, slot, terms, account, config().public_url):
        flash("The draft is on Prolific. Open entry here, then publish it there.")
    else:
        flash("This link has one study on Prolific already, so no other was made. Its terms are below.")
    listing = listings.get_listings(database(), g.study).get(slot)
    if listing and listing.user_name == account.user:
        sync(database(), g.study, slot, account)  # An allow-list is filled before anyone publishes.
    return redirect(url_for("console.launch.page", study=study), 303)


@blueprint.post("/studies/<study>/launch/prolific/listing")
@redisplay_on_error(launch.page)
def tend(study: str) -> ResponseReturnValue:
    """Act on one of the buttons beside a listing."""
    slot, action = _slot(), request.form.get("action")
    if action == "disconnect":
        listings.disconnect(database(), g.study, slot)
        flash("Arrivals are no longer checked. The study is still on Prolific: set up a draft to reconnect.")
    elif listing := listings.get_listings(database(), g.study).get(slot):
        _act(action, listing)
    return redirect(url_for("console.launch.page", study=study), 303)


def _act(action: str | None, listing: listings.Listing) -> None:
    owner = listings.owner_of(database(), g.study, listing)
    if action == "refresh" and owner:  # Any member may hasten what the server would soon do by itself.
        sync(database(), g.study, listing.slot, owner, is_urgent=True)
        return
    account = tokens.get_account(database(), g.login.user)
    if action == "update":
        drafts.update_draft(database(), g.study, listing, account, config().public_url)
        flash("The draft on Prolific is updated.")
    elif action == "adopt":
        drafts.adopt_codes(database(), g.study, listing, account)
        flash("The codes here are now Prolific's.")
    elif action in ("take_over", "refresh"):
        listings.take_over(database(), g.study, listing, account)
        sync(database(), g.study, listing.slot, account)
        flash("Your token now checks arrivals by this link.")
    else:
        abort(400)
