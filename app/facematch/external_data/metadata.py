"""The columns that Qualtrics, Gorilla and Prolific add to an export. Some of them locate a person."""

import re
from collections.abc import Iterable

# Patterns for a name in lower case without its spaces and punctuation, which R and SPSS change.
# First those that give a platform away, then those that anyone might use for a score.
_PLATFORMS = {
    "Qualtrics": (
        r"(start|end|recorded)date|response(id|set)|durationinseconds|recipient(firstname|lastname|email)"
        r"|external(data)?reference|distributionchannel|userlanguage|location(latitude|longitude|accuracy)"
        r"|q(recaptcha|relevantid|totalduration|ballotbox|duplicate|straightlining|unanswered|datapolicy).*"
        r"|.+(firstclick|lastclick|pagesubmit|clickcount)",
        r"status|responsetype|progress|finished|duration|v([1-9]|10)|fl\d+do.*"
        r"|q\d+(do.*|browser|version|operatingsystem|resolution)",
    ),
    "Gorilla": (
        r"eventindex|(utc|local)(timestamp|timezone|date|dateandtime)|experiment(id|version)|treenodekey"
        r"|repeatkey|scheduleid|(.+)?(begin|end)questionnaire|randomisequestionnaireelements"
        r"|participant(publicid|privateid|startinggroup|status|completioncode|externalsessionid|devicetype"
        r"|device|os|browser|monitorsize|viewportsize)",
        r"(checkpoint|randomiser|branch|counterbalance|order|quota|switch)([a-z0-9]{4})?"
        r"|room(id|order)|task(name|version)",
    ),
    "Prolific": (
        r"submissionid|(completion|entered)code|totalapprovals|num(approvals|rejections)|prolificscore"
        r"|customstudytncsacceptedat|(reviewed|archived)at|(started|completed|reviewedat)datetime",
        r"status|timetaken|(started|completed)at",
    ),
}
_IN_ANY_FILE = r"ip|ipaddress|.*(latitude|longitude)|lat|lon|lng|(study|session|assignment|project|hit)id"


def metadata_columns(names: Iterable[str]) -> set[str]:
    """Those of a header's names that describe a response or a visit, and are no score."""
    keys = {name: re.sub(r"[\W_]+", "", name.casefold()) for name in names}
    patterns = [_IN_ANY_FILE]
    for telling, plain in _PLATFORMS.values():
        if any(re.fullmatch(telling, key) for key in keys.values()):
            patterns += [telling, plain]
    return {name for name, key in keys.items() if any(re.fullmatch(p, key) for p in patterns)}
