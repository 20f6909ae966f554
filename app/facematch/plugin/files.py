"""What a plug-in needs to score its tests from files that other programs wrote."""

from facematch.external_data.gorilla_task import GorillaReader
from facematch.external_data.item_names import (
    FEWEST_ITEMS,
    QUANTISED,
    families,
    find_items,
    long_columns,
    named_first,
    plain_name,
)
from facematch.external_data.people import People, Person
from facematch.external_data.request import (
    Outcome,
    Request,
    declared_answers,
    is_qualtrics,
    outcome,
    spelling,
    without_total,
)
from facematch.external_data.trial_reader import TrialCoding, parse_kind
from facematch.external_data.trials import TRIAL_HEADERS, OtherTestError, TrialScorer, has_trials

__all__ = [
    "FEWEST_ITEMS",
    "QUANTISED",
    "TRIAL_HEADERS",
    "GorillaReader",
    "OtherTestError",
    "Outcome",
    "People",
    "Person",
    "Request",
    "TrialCoding",
    "TrialScorer",
    "declared_answers",
    "families",
    "find_items",
    "has_trials",
    "is_qualtrics",
    "long_columns",
    "named_first",
    "outcome",
    "parse_kind",
    "plain_name",
    "spelling",
    "without_total",
]
