"""Read and write amounts of money, which Prolific counts in cents or pence."""

import re
from decimal import Decimal

from facematch.errors import UserError

# An hour's least pay, in the two currencies that Prolific's accounts can have.
LEAST_HOURLY = {"GBP": 600, "USD": 800}
_SIGNS = {"GBP": "£", "USD": "US$"}


def format_money(cents: float, currency: str) -> str:
    amount = f"{cents / 100:,.2f}"
    if currency in _SIGNS:
        return _SIGNS[currency] + amount
    return f"{amount} {currency or 'in your Prolific currency'}"


def parse_reward(text: str) -> int:
    """Return the cents in an amount such as 4.50 or 4,50."""
    if not re.fullmatch(r"\d{1,3}([.,]\d\d?)?", text.strip()):
        raise UserError("Give the reward as an amount under 1,000 with no sign, such as 4.50.")
    return int(Decimal(text.strip().replace(",", ".")) * 100)
