"""Read an English instruction as a list of requests. No model is asked, so no wording can talk one round."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..outcomes import Code, VerificationError

Kind = Literal["add", "remove", "replace", "recolor", "move", "words"]
MAX_LENGTH = 4000  # characters; hosted editors take no longer prompts
_LONGEST_SUBJECT = 6  # words; what is longer is a sentence, and is never put to a model

_VERBS = {
    "remove": "remove|delete|erase|eliminate|take (?:out|away|off)|get rid of|cut out|edit out|wipe(?: out| off)?",
    "add": "add|insert|put|place|draw|include|give|write",
    "move": "move|shift|relocate|reposition",
    "change": "change|turn|make|replace|swap(?: out)?|switch|substitute|convert|transform|recolou?r|paint|dye",
    "keep": "keep|leave|preserve|maintain|retain|do not|don't|never|without|while keeping|make sure|ensure",
    "other": "redo|rotate|flip|resize|enlarge|shrink|blur|sharpen|brighten|darken|zoom|crop|apply|fill|let|have|set"
    "|use|fix|restore|enhance|extend|open|close|raise|lower|increase|decrease|reduce|adjust|ignore|answer|say",
}
_VERB = "|".join(_VERBS.values())
_POLITE = (
    r"(?:(?:please|kindly|also|then|and|now|just|only|but|(?:can|could|would) you|i(?: want|'d like) (?:you )?to),? )*"
)
_CLAUSES = re.compile(
    rf"[;\n]|[.!?](?: |$)|(?:,| and| then| but) (?={_POLITE}(?:{_VERB})\b)| (?=without |while keeping )", re.IGNORECASE
)
_DETERMINER = "(?:the|an?|some|any|all(?: of)?|both|every|this|that|these|those|his|her|their|its|my|our|another)"
_LISTED = re.compile(rf"(?:,? and|,) (?={_DETERMINER} |\0)|(?:,? and|,) (?=\w+(?:,| and | from |$))", re.IGNORECASE)
_WHERE = re.compile(
    r"(?: \w+ing)? (?:from|on|onto|in|into|inside|at|to|for|near|next|beside|besides|alongside|behind|between|under"
    r"|underneath|below|above|over|around|by|with|that|which|who|so|as|out|off|across|along|against|towards?)\b.*"
    r"| (?:wearing|holding|carrying|riding)\b.*"
)
_COLORS = "red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|gold(?:en)?|silver|beige|teal|cyan"
_COLOR = rf"(?:(?:light|dark|bright|deep|pale|navy|sky|pastel) )?({_COLORS})(?: colou?r(?:ed)?)?"
_WRITING = re.compile(r"\b(?:text|words?|title|caption|headline|lettering|writing|line|says?|reads?)\b", re.IGNORECASE)
_QUOTED = re.compile(r"\"([^\"]+)\"|“([^”]+)”|„([^“]+)“|«([^»]+)»|(?<!\w)['\u2018](.+?)['\u2019](?!\w)")
_SIDE = re.compile(r"\b(left|right|top|bottom)(?:most)?\b(?! of)")
_ONE_OF_SEVERAL = re.compile(r"\b(?:first|second|third|last|middle|other|\w+est|two|three|four|five|\d+)\b")
_NO_THING = re.compile(r"(?:it|them|him|her|this|that|everything|image|picture|photo)$")


@dataclass(frozen=True)
class EditRequest:
    """`before` is what is to go and `after` what is to come. Without a `kind`, it was not understood."""

    kind: Kind | None
    before: str = ""
    after: str = ""
    subject: str = ""  # what stays itself, and is moved or recoloured
    sides: tuple[str, ...] = ()  # where in the frame it is said to be, or for a move which way it goes
    particular: bool = False  # it picks or counts things in a way that no crop can confirm


def checked_instruction(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise VerificationError(Code.USAGE, 'The instruction is empty. Say what was asked, as in "remove the teapot".')
    if len(text) > MAX_LENGTH:
        raise VerificationError(
            Code.LIMIT_EXCEEDED, f"The instruction has {len(text):,} characters. Shorten it to {MAX_LENGTH:,}."
        )
    return text.strip().encode(errors="replace").decode()


def read_requests(instruction: str) -> list[EditRequest]:
    """Clauses that only ask to keep things are left out, since the pixel rules see to those."""
    quotes: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        quotes.append(match[match.lastindex or 0])
        return f"\0{len(quotes) - 1}\0"

    text = re.sub(r"[^\S\n]+", " ", instruction.replace("\0", "").replace("\ufeff", "")).strip()
    if (whole := _QUOTED.fullmatch(text)) and len(_QUOTED.findall(text)) == 1:
        text = whole[whole.lastindex or 0]
    text = _QUOTED.sub(set_aside, text).replace("\u2019", "'")
    requests = [request for clause in _CLAUSES.split(text) for request in _of_clause(clause, quotes)]
    return list(dict.fromkeys(requests)) or [EditRequest(None)]


def _of_clause(clause: str, quotes: list[str]) -> Iterator[EditRequest]:
    clause = re.sub(rf"^(?:[-*] |\d+\) )?{_POLITE}|,? please$", "", clause.strip(" ,"), flags=re.IGNORECASE)
    if not clause.strip("0123456789"):
        return
    for group in ("keep", *_VERBS):
        if match := re.fullmatch(rf"({_VERBS[group]}) (.+)", clause, re.IGNORECASE):
            verb, rest = match[1].lower(), match[2]
            if group != "keep":
                for part in [rest] if " between " in rest.lower() else _LISTED.split(rest):
                    yield _of_words(group, verb, part, quotes) or _placed(_of_things(group, verb, part.lower()), part)
            return
    yield EditRequest(None)


def _of_words(group: str, verb: str, text: str, quotes: list[str]) -> EditRequest | None:
    def quoted(part: str) -> list[str]:
        return [quotes[int(number)] for number in re.findall(r"\0(\d+)\0", part)]

    if group in {"add", "remove"} and (found := quoted(text)):
        return EditRequest("words", after=found[0]) if group == "add" else EditRequest("words", before=found[0])
    if verb == "write":
        return EditRequest("words", after=_WHERE.sub("", text))
    ends = re.fullmatch(r"(.+?) (?:to (?:say|read)|to|into|with|say|read) (.+)", text, re.IGNORECASE)
    if group != "change" or not ends:
        return None
    old, new = ends.groups()
    shouted = old.isupper() and new.isupper() and not re.match("THE |AN? ", old)
    if quoted(new) or shouted or (_WRITING.search(text) and not re.fullmatch(_COLOR, new.lower())):
        return EditRequest("words", (quoted(old) or [old * shouted])[0], (quoted(new) or [new])[0])
    return None


def _of_things(group: str, verb: str, text: str) -> EditRequest:
    if group == "remove":
        return _understood(EditRequest("remove", before=_thing(text)), "before")
    if group == "move":
        moved = re.sub(r" (?:slightly|further|a bit|left|right|up|down|higher|lower|closer)\b.*", "", text)
        return _understood(EditRequest("move", subject=_thing(moved)), "subject")
    if group == "add":
        given = (
            re.fullmatch(r".+? ((?:an?|some) .+)|(?:him|her|it|them|the \w+) (.+)", text) if verb == "give" else None
        )
        added = (given[1] or given[2]) if given else text
        return _understood(EditRequest("add", after="" if added.startswith("the ") else _thing(added)), "after")
    if group != "change":
        return EditRequest(None)
    if worn := re.fullmatch(r".+? (?:wear|hold) (.+)", text):
        return _understood(EditRequest("add", after=_thing(worn[1])), "after")
    if tinted := re.fullmatch(rf"(?:(?:the )?colou?r of )?(.+?)(?:'s)?(?: colou?r)?(?: to| into| in)? {_COLOR}", text):
        return _understood(EditRequest("recolor", after=tinted[2], subject=_thing(tinted[1])), "subject")
    ends = re.fullmatch(r"(.+) (?:with|for|by) ((?:an?|some) .+)", text) if verb.startswith(("re", "s")) else None
    ends = ends or re.fullmatch(r"(.+?) (?:with|into|to|for|by) (.+)", text) or re.fullmatch(r"(.+?) (an? .+)", text)
    if not ends:
        return EditRequest(None)
    before, after = _thing(ends[1]), _thing(ends[2])
    if (tinted := re.fullmatch(rf"{_COLOR} (.+)", after)) and tinted[2] in {"one", "ones", *before.split()[-1:]}:
        return _understood(
            EditRequest("recolor", after=tinted[1], subject=re.sub(f"^{_COLOR} ", "", before)), "subject"
        )
    return _understood(EditRequest("replace", "" if _NO_THING.match(before) else before, after), "after")


def _thing(phrase: str) -> str:
    """The noun with its adjectives: without its article, its owner and its whereabouts."""
    thing = re.sub(rf"^(?:{_DETERMINER} )*(?:pair of )?(?:.*'s )?", "", _WHERE.sub("", phrase))
    thing = " ".join(_ONE_OF_SEVERAL.sub("", _SIDE.sub("", thing)).split()).strip(",")
    return thing if re.fullmatch(r"[^\W_][\w '-]*", thing) and len(thing.split()) <= _LONGEST_SUBJECT else ""


def _understood(request: EditRequest, needed: str) -> EditRequest:
    thing = getattr(request, needed)
    return request if thing and not _NO_THING.match(thing) else EditRequest(None)


def _placed(request: EditRequest, text: str) -> EditRequest:
    text = text.lower()
    if request.kind == "move":
        text = re.sub(r"\b(?:down|lower)\b", "bottom", re.sub(r"\b(?:up|higher)\b", "top", text))
        sides = _SIDE.findall(text.replace(" of ", " in "))
        return replace(request, sides=tuple(sides[-1:]), particular=not sides)
    particular = bool(_ONE_OF_SEVERAL.search(text) or re.search(r"\b(?:except|but|not|unless)\b", text))
    return replace(request, sides=tuple(_SIDE.findall(text)), particular=particular) if request.kind else request
