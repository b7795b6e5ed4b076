"""Which characters of a line are private: those of a known kind, and the user's own words and patterns."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from ..match_terms import KINDS, pattern_of, unaccented

# Beside North America's, these countries' national numbers are found: they begin with a 0, as few other numbers do.
_REGIONS = ("GB", "DE", "FR", "NL", "CH", "AT", "BE", "IE", "SE", "IN", "JP", "KR", "AU", "NZ", "ZA")
_CARD = re.compile(r"(?<!\d)(?:\d{13,19}|\d{4}(?:[ -]{1,2}\d{3,6}){2,4})(?!\d)")
_IBAN = re.compile(r"\b[A-Z]{2}[\dO]{2}(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)|(?<![\w:])[\da-fA-F]*(?::[\da-fA-F]*){2,7}(?![\w:])")
_TOKEN = re.compile(r"[\w+/-]{20,}={0,2}")
_LABELLED = re.compile(
    r"(?:pass(?:word|phrase|code|wd)|secret|token|api[ _-]?key)\w*\W?\s*[:=]\s*[\"']?([^\s\"']{4,})|bearer\s+(\S{12,})",
    re.IGNORECASE,
)
_COMMON_ENDINGS = (".com", ".org", ".net", ".edu", ".gov", ".io")
_RANDOM = 3.3  # bits a character: 32 hexadecimal digits have about 3.6


class TextSpan(NamedTuple):
    start: int
    end: int
    sure: bool = True
    """False if it has the form and fails the checksum, as after one misread digit, or may be something else."""


def matchers(terms: Sequence[str]) -> list[tuple[str, Callable[[str], Iterator[TextSpan]]]]:
    """Each with its targets' type, which never spells the user's own word."""
    return [(term, _KINDS[term]) if term in KINDS else ("match", partial(_own, pattern_of(term))) for term in terms]


def _own(pattern: re.Pattern[str], text: str) -> Iterator[TextSpan]:
    for spelling in {text, unaccented(text)}:
        yield from (TextSpan(*found.span()) for found in pattern.finditer(spelling) if found[0].strip())


@cache
def _links() -> Any:
    from linkify_it import LinkifyIt

    return LinkifyIt().tlds(["[a-z]{2,24}"])  # any ending, since an intranet has its own


def _emails(text: str) -> Iterator[TextSpan]:
    for link in _links().match(text) or ():
        if link.schema == "mailto:":  # a label may run into the address, as in `Email:jane@example.com`
            yield TextSpan(link.index + link.raw.partition("@")[0].rfind(":") + 1, link.last_index)


def _urls(text: str) -> Iterator[TextSpan]:
    for link in _links().match(text) or ():
        host, slash, _ = link.raw.lower().partition("/")
        # report.pdf has the form of a bare host, too.
        is_address = link.schema or slash or host.startswith("www.") or host.endswith(_COMMON_ENDINGS)
        if is_address and link.schema != "mailto:":
            yield TextSpan(link.index, link.last_index)


def _phones(text: str) -> Iterator[TextSpan]:
    import phonenumbers
    from phonenumbers import Leniency, PhoneNumberMatcher

    if sum(map(str.isdigit, text)) < 7:
        return
    for region in _REGIONS:
        yield from (
            TextSpan(one.start, one.end) for one in PhoneNumberMatcher(text, region) if one.raw_string[0] in "0+("
        )
    others = [span for finder in (_cards, _addresses) for span in finder(text)]
    for one in PhoneNumberMatcher(text, "US", Leniency.POSSIBLE):
        if not any(span.start < one.end and one.start < span.end for span in others):
            written_so = re.search(r"^\+|\d{3}\W{1,2}\d{4}$", one.raw_string) is not None
            if written_so or phonenumbers.is_valid_number(one.number):
                yield TextSpan(one.start, one.end, written_so)


def _cards(text: str) -> Iterator[TextSpan]:
    from stdnum import luhn

    def is_valid(number: str) -> bool:
        digits = re.sub(r"\D", "", number)
        return 13 <= len(digits) <= 19 and luhn.is_valid(digits)

    for found in _CARD.finditer(text):
        if span := _checked(found, is_valid):
            yield span
        elif not found[0].isdigit() and len(re.sub(r"\D", "", found[0])) >= 15:
            yield TextSpan(*found.span(), sure=False)


def _ibans(text: str) -> Iterator[TextSpan]:
    from stdnum import iban

    for found in _IBAN.finditer(text):
        if span := _checked(found, partial(iban.is_valid, check_country=False)):
            yield span
        elif found[0][:2].isupper() and sum(map(str.isdigit, found[0])) >= 12:
            yield TextSpan(found.start(), found.start() + len(re.sub(r"( \D+)$", "", found[0])), sure=False)


def _checked(found: re.Match[str], is_valid: Callable[[str], bool]) -> TextSpan | None:
    """Without the groups at its end that belong to whatever follows."""
    ends = [group.end() for group in re.finditer(r"\w+", found[0]) if is_valid(found[0][: group.end()])]
    return TextSpan(found.start(), found.start() + ends[-1]) if ends else None


def _addresses(text: str) -> Iterator[TextSpan]:
    for found in _ADDRESS.finditer(text):
        with suppress(ValueError):
            if not ipaddress.ip_address(found[0]).is_unspecified:
                yield TextSpan(*found.span())


@cache
def _secret_patterns() -> list[re.Pattern[str]]:
    """Of the keys and tokens that detect-secrets knows. Its checks that call their services are never made."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    kinds: Any = get_mapping_from_secret_type_to_class()
    return [
        pattern
        for name, kind in kinds.items()
        if issubclass(kind, RegexBasedDetector) and "IP" not in name
        for pattern in kind().denylist
    ]


def _secrets(text: str) -> Iterator[TextSpan]:
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

    for pattern in _secret_patterns():
        yield from (TextSpan(*found.span()) for found in pattern.finditer(text))
    yield from (TextSpan(*found.span(found.lastindex or 0)) for found in _LABELLED.finditer(text))
    for found in _TOKEN.finditer(text):  # a hash looks the same, and so does a key that OCR misread
        is_mixed = len(re.findall(r"\d[a-zA-Z]|[a-zA-Z]\d", found[0])) >= 3
        if is_mixed and Base64HighEntropyString().calculate_shannon_entropy(found[0]) >= _RANDOM:
            yield TextSpan(*found.span(), sure=False)


_KINDS = dict(zip(KINDS, (_emails, _phones, _cards, _ibans, _addresses, _urls, _secrets), strict=True))
