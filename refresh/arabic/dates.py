"""Dates as pages write them."""

import re


def parse_date(text: str) -> str | None:
    found = re.search("[12][0-9]{3}-[01][0-9]-[0-3][0-9]", text)
    return found[0] if found else None
