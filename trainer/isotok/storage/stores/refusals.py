"""The errors for a store that denies access, or that asks its client to wait."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

_SPENT_QUOTA = re.compile(r"\br\s*=\s*0\s*;\s*t\s*=\s*(\d+)")


def denied(reason: str, advice: str = "Check the credentials on every machine") -> PermissionError:
    """The error for denied access. `reason` is in the store's own words."""
    return PermissionError(f"Access denied ({reason.rstrip('. ')}). {advice}")


class Unavailable(OSError):
    """A failed request, with the seconds that the reply's headers ask a client to wait."""

    def __init__(self, reason: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.seconds = _seconds_to_wait(headers or {})


def _seconds_to_wait(headers: Mapping[str, str]) -> float:
    """`Retry-After` holds seconds or a date. `RateLimit` holds quotas, as in `"api";r=0;t=55`."""
    after = headers.get("Retry-After", "").strip()
    if after.isdecimal():
        return float(after)
    if date := parsedate_tz(after):
        return mktime_tz(date) - time.time()
    # The time until a quota is renewed is rounded, so a second is added.
    return max(
        (float(t) + 1 for t in _SPENT_QUOTA.findall(headers.get("RateLimit", ""))), default=0
    )
