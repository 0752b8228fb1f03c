"""A registration's sites: the only ones that are called, and that may frame a page."""

import re
from collections.abc import Collection

from kst.errors import KstError

_LONGEST = 2_000
# Narrow on purpose: no parser can read another host out of it, and it is safe in a header.
_ADDRESS = re.compile(
    r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?([/?][!-~]*)?", re.I | re.A
)
_LOOPBACK = "localhost", "127.0.0.1", "[::1]"


def site_of(address: str) -> str:
    """The origin of an address. Only this machine may be reached without TLS.

    >>> site_of("HTTPS://Moodle.Example.edu:443/mod/lti/token.php?a=1")
    'https://moodle.example.edu'
    """
    found = _ADDRESS.fullmatch(address) if len(address) <= _LONGEST else None
    if not found or int(found[3] or 0) > 65_535:
        raise KstError(f"{address[:100]!r} is not an address such as https://lms.example.edu.")
    scheme, host, port = found[1].lower(), found[2].lower(), int(found[3] or 0)
    if scheme == "http" and host not in _LOOPBACK:
        raise KstError(f"The address {address[:100]!r} must begin with https://.")
    is_usual = port in (0, 443 if scheme == "https" else 80)
    return f"{scheme}://{host}" if is_usual else f"{scheme}://{host}:{port}"


def typed_sites(text: str) -> list[str]:
    """As an administrator types or pastes them.

    >>> typed_sites("school.example.edu,  https://lms.example.edu/my/")
    ['https://school.example.edu', 'https://lms.example.edu']
    """
    words = re.findall(r"[^\s,;]+", text)
    return [site_of(word if "://" in word else f"https://{word}") for word in words]


def require_among(sites: Collection[str], address: str) -> None:
    if (site := site_of(address)) not in sites:
        raise KstError(
            f"The LMS named an address at {site}, which is not among its registered sites. "
            "The administrator of this server can add it."
        )
