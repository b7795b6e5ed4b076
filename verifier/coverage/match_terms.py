"""The terms of `match`, as users write them: a kind, a word, or a pattern between slashes."""

from __future__ import annotations

import re
import unicodedata
from difflib import get_close_matches

KINDS = ("email", "phone", "card", "iban", "ip", "url", "secret")
_TERM = re.compile(r"\s*(/.+?/(?=\s*(?:,|$))|[^,]+)")
_LOOKALIKES = ("0o", "1li|", "5s", "'\u2019`", "-\u2013\u2014")  # to OCR
_EDGE = r"(?:(?<![a-z])|(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))(?:(?<!\d)|(?!\d))"  # of a word, where OCR may drop a space


def split_terms(value: object) -> object:
    """At commas, but not at those of a pattern."""
    return [term for term in _TERM.findall(value) if term.strip()] if isinstance(value, str) else value


def checked_term(term: str) -> str:
    term = term.strip()
    if not term:
        raise ValueError("a term is empty. Remove it")
    if term.lower() in KINDS:
        return term.lower()
    # A misspelt kind would be looked for as a word, and what it stands for would go unchecked.
    if (term.islower() and (near := get_close_matches(term, KINDS, 1, 0.8))) or (near := _KNOWN_AS.get(term.lower())):
        raise ValueError(f"did you mean `{near[0]}`? To look for the word itself, write /{term}/")
    try:
        pattern_of(term)
    except re.error as error:
        raise ValueError(f"a pattern between slashes is no regular expression ({error.msg})") from None
    return term


_KNOWN_AS = {
    name: [kind]
    for kind, names in {
        "email": ("emails", "e-mail", "email_address", "email address"),
        "phone": ("phones", "tel", "telephone", "phone_number", "phone number"),
        "card": ("cards", "credit_card", "credit-card", "credit card", "creditcard"),
        "ip": ("ips", "ip_address", "ip address", "ipv4", "ipv6"),
        "url": ("urls", "links"),
    }.items()
    for name in names
}


def pattern_of(term: str) -> re.Pattern[str]:
    """A word is found in any case, accents and spacing, though OCR took a 1 for an l, but not inside another."""
    if len(term) > 2 and term[0] == term[-1] == "/":
        return re.compile(term[1:-1], re.IGNORECASE)
    marks = (
        next((f"[{re.escape(alike)}]" for alike in _LOOKALIKES if mark.lower() in alike), re.escape(mark))
        for mark in unaccented(unicodedata.normalize("NFC", "".join(term.split())))
    )
    return re.compile(_EDGE + r"\s*".join(marks) + _EDGE, re.IGNORECASE)


def unaccented(text: str) -> str:
    """Character for character."""
    return "".join(plain if (plain := unicodedata.normalize("NFD", mark)[0]).isascii() else mark for mark in text)


def without_own_words(terms: tuple[str, ...]) -> tuple[str, ...]:
    """For a result, which must not spell what was to be hidden."""
    return tuple(term if term in KINDS else f"(term {number})" for number, term in enumerate(terms, 1))
