"""Read an English instruction as a list of requests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..outcomes import Code, VerificationError
from .wording import PREPOSITIONS, commands, spared

Kind = Literal["add", "remove", "replace", "recolor", "alter", "move", "words"]
MAX_LENGTH = 4000  # characters; hosted editors take no longer prompts
_LONGEST_SUBJECT = 6  # words; what is longer is a sentence, and is never put to a model

_DETERMINER = "(?:the|an?|some|any|all(?: of)?|both|every|this|that|these|those|his|her|their|its|my|our|another|more)"
_CARRYING = " (?:with|wearing|holding|carrying|riding) "
_DOING = r" (?!(?:build|paint|draw|ceil|cloth|ear+|r|str|w|rail|ic|frost|writ|light)ing)\w+ing"
_WHERE = re.compile(rf"(?:{_DOING})?(?:,| (?:{PREPOSITIONS})\b|{_CARRYING})(.*)")
_COLORS = (
    "red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|gold(?:en)?|silver|beige|teal|cyan|navy"
    "|maroon|burgundy|crimson|magenta|turquoise|indigo|khaki"
)
_PAIRED = rf"\b((?:{_COLORS}) and (?:{_COLORS})|salt and pepper|fish and chips)\b"  # one thing, in spite of the and
_LISTED = rf",? (?:and|plus|as well as|(?:along|together) with) |, (?={_DETERMINER} |\0|[\w ]+(?:,| and |$))"
_COLOR = rf"(?:an? )?(?:(?:light|dark|bright|deep|pale|navy|sky|pastel) )?({_COLORS}|blonde?)(?: colou?r(?:ed)?)?"
_ASPECT = "(?:colou?r|material|texture|pattern|(?:facial )?expression|pose)"
_ACTION = r"^(smil|frown|laugh|cry|wink|sleep|jump|stand|wav|danc|walk|fly|yawn|kneel)e?\b"
_WRITING = r"(?i)\b(?:text|words?|title|caption|headline|lettering|writing|says?|reads?)\b"
_QUOTED = re.compile(r"\"([^\"]+)\"|“([^”]+)”|„([^“]+)“|«([^»]+)»|(?<!\w)['\u2018](.+?)['\u2019](?!\w)")
_SIDE = re.compile(r"(?<!on )\b(left|right|top|bottom)(?:most|-hand)?\b(?! of (?!the (?:image|photo|picture)))")
_ONE_OF_SEVERAL = re.compile(r"\b(?:first|second|third|last|other|(?:\w{3,}[^rv])est|two|three|four|five|six|\d+)\b")
_CONDITION = r"\b(?:except|but|not|or|unless|if|so|while)\b| with .* with "
_RELATION = (  # to another thing; a small model cannot be asked which side of it something is on
    r"\b(?:(?:left|right|front)(?: side)? of(?! the (?:image|photo|picture))|behind|above|below|under(?:neath)?|beneath"
    r"|between)\b"
)
_BY_A_THING = (  # what else may follow a noun describes it, as "in red" and "sleeping" do, and would go unchecked
    rf"{_CARRYING}.*|(?: (?!(?:that|which|who|so|as) )(?:{PREPOSITIONS}) (?:(?:front|top|to|of) )*"
    rf"(?:(?:{_DETERMINER}|it|him|them)\b|\S+'s)(?: (?!(?:{PREPOSITIONS})\b)\S+)*+)++"
)
_ANOTHER_PICTURE = r"\b(?:(?:second|third|other|reference) (?:image|photo|picture)|(?:image|photo|picture) \d)"
_NO_THING = "(?:it|them|this|that|everything.*|image|picture|photo(?:graph)?|scene|style|(?:fore|back)ground|backdrop)"
_NO_LANDMARK = rf"{_NO_THING}|side|corner|middle|cent(?:er|re)|front|distance|rest|light(?:ing)?|(?:upper|lower).*"


@dataclass(frozen=True)
class EditRequest:
    """`before` is what is to go and `after` what is to come. Without a `kind`, it was not understood."""

    kind: Kind | None
    before: str = ""
    after: str = ""
    subject: str = ""  # what is there, and may still answer to its name afterwards
    near: str = ""  # a thing that it is said to be on or beside
    sides: tuple[str, ...] = ()  # where in the frame it is said to be, or for a move which way it goes
    particular: bool = False  # it picks or counts things in a way that no crop can confirm
    spared: tuple[str, ...] = ()  # things that are said to stay


def checked_instruction(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise VerificationError(Code.USAGE, 'The instruction is empty. Say what was asked, as in "remove the teapot".')
    if len(text) > MAX_LENGTH:
        raise VerificationError(
            Code.LIMIT_EXCEEDED, f"The instruction has {len(text):,} characters. Shorten it to {MAX_LENGTH:,}."
        )
    return text.strip().encode(errors="replace").decode()


def read_requests(instruction: str) -> list[EditRequest]:
    quotes: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        quotes.append(match[match.lastindex or 0])
        return f"\0{len(quotes) - 1}\0"

    text = re.sub(r"[^\S\n]+", " ", instruction.replace("\0", "").replace("\ufeff", "")).strip()
    if (whole := _QUOTED.fullmatch(text)) and len(_QUOTED.findall(text)) == 1:
        text = whole[whole.lastindex or 0]
    requests, text = list[EditRequest](), _QUOTED.sub(set_aside, text).replace("\u2019", "'")
    for command in commands(text):
        verb, _, rest = command.partition(" ")
        for part in _listed(rest):
            words = _of_words(verb.lower(), part, quotes)
            requests += [words] if words else _of_things(verb.lower(), part.lower())
    staying = tuple(thing for thing in map(_thing, spared(text)) if thing and not re.fullmatch(_NO_LANDMARK, thing))
    requests = [replace(request, spared=staying) if request.kind else request for request in requests]
    return list(dict.fromkeys(requests)) or [EditRequest(None)]


def _listed(text: str) -> list[str]:
    """Two things that were read as one would be confirmed by either, so every and that may part them does."""
    joined = re.sub(rf"{_PAIRED}|\bbetween .+? and\b", lambda m: m[0].replace(" and", " \1"), text, flags=re.I)
    return [part.replace("\1", "and") for part in re.split(_LISTED, joined, flags=re.I)]


def _of_words(verb: str, text: str, quotes: list[str]) -> EditRequest | None:
    def quoted(part: str) -> str:
        """In quotes, or announced as words, or a figure."""
        if number := re.search(r"\0(\d+)\0", part):
            return quotes[int(number[1])]
        named = re.fullmatch(
            rf"(?i)the (?:words?|text|number) (?!(?:{PREPOSITIONS}|of)\b)(.+)|(\W?\d[\d.,:/]*\W?)", part
        )
        return "" if not named else named[2] or _WHERE.sub("", named[1])

    if verb == "write" or (verb in {"add", "remove"} and quoted(text)):
        words = quoted(text) or _WHERE.sub("", text)
        return EditRequest("words", before=words) if verb == "remove" else EditRequest("words", after=words)
    ends = re.fullmatch(r"(?i)(.+?) (?:(?:to |so (?:that )?it )?(?:say|read)s?|to|into|with) (.+)", text)
    if verb not in {"change", "replace", "make"} or not ends:
        return None
    old, new = ends.groups()
    shouted = old.isupper() and new.isupper() and not re.match("THE |AN? ", old)
    if quoted(new) or shouted or (re.search(_WRITING, text) and not re.fullmatch(_COLOR, new.lower())):
        return EditRequest("words", quoted(old) or old * shouted, quoted(new) or new)
    return None


def _of_things(verb: str, text: str) -> Iterator[EditRequest]:
    request, old, new = EditRequest(None), text, text * (verb == "add")
    if re.search(_ANOTHER_PICTURE, text):  # which the judge is not shown
        pass
    elif verb == "remove" and (thing := _thing(text)):
        request = EditRequest("remove", before=thing)
    elif verb == "add" and (thing := _thing(text)):
        request = EditRequest("add", after=thing)
    elif verb == "move" and (
        thing := _thing(
            re.sub(r" (?:slightly|a bit|a little|left|right|higher|lower|closer|further|away)\b.*", "", text)
        )
    ):
        way = re.sub(r"\b(?:down|lower)\b", "bottom", re.sub(r"\b(?:up|higher)\b", "top", text))
        sides = tuple(_SIDE.findall(way.replace(" of ", " in "))[-1:])
        yield EditRequest("move", subject=thing, sides=sides, particular=not sides)
        return
    elif verb in {"change", "replace", "make"} and (ends := _ends(verb, text)):
        request, (old, new) = _becoming(verb, *ends), ends
    where = _WHERE.search(old)
    near = _thing(re.sub(r"^(?:\w+ ){0,3}?(?=the )", "", where[1].strip())) if where else ""
    particular = bool(_ONE_OF_SEVERAL.search(text) or re.search(f"{_CONDITION}|{_RELATION}", text))
    if where and not re.fullmatch(_BY_A_THING, where[0].strip(",")):
        particular = True
    if request.kind:
        near = "" if re.fullmatch(_NO_LANDMARK, near) else near
        request = replace(request, near=near, sides=tuple(_SIDE.findall(text)), particular=particular)
    yield request
    if request.kind and (carried := re.split(_CARRYING, new, maxsplit=1)[1:]):  # a man with an umbrella is two things
        yield from _of_things("add", carried[0])


def _ends(verb: str, text: str) -> tuple[str, str] | None:
    """What is to change, and what it is to be."""
    text = re.sub(rf"^(?:the )?{_ASPECT} of |(?:'s)? {_ASPECT}(?= (?:to|from|into) )", "", text)
    text = re.sub(rf"^(his|her) (?:{_ASPECT} )?(?=to )| from \w+(?= to )", r"\1 ", text).replace("  ", " ")
    joints = "with|for|by|to" if verb == "replace" else "into|to|for|with"
    forms = [r"(.+?) into (.+)", rf"(.+) (?:{joints}) ((?:an?|some) .+)", rf"(.+) (?:{joints}) (?!{_DETERMINER} )(.+)"]
    forms += [rf"(.+?) (?:{joints}) (.+)"] * (verb != "make")
    if verb == "make":
        forms = [
            r"(.+?) (?:look|appear|seem) (?:like )?(.+)",
            rf"((?:{_DETERMINER} )?+.+?) (?:in |to |into )?({_COLOR})",
            *forms,
        ]
        forms += [r"(.+?) ((?:made|out) (?:of|from) .+)", r"(.+) (an? .+)", r"(.+?) (\w+(?: down| up)?)"]
    found = next((match for form in forms if (match := re.fullmatch(form, text))), None)
    return found and (found[1], found[2])


def _becoming(verb: str, old: str, new: str) -> EditRequest:
    before, after = _thing(old), _thing(re.sub(r"^(?:made|out) (?:of|from) ", "", new))
    color = re.fullmatch(rf"{_COLOR}(?: ones?| {re.escape(before.rpartition(' ')[2])})?", new)
    if after and re.search(r"\b(?:background|backdrop)$", _WHERE.sub("", old)):
        return EditRequest("alter", after=f"{color[1]} background" if color else after)
    if not (before and after):
        return EditRequest(None)
    if color:
        subject = re.sub(f"^{_COLOR} ", "", before)
        return EditRequest("recolor", after=f"{color[1]} {subject}", subject=subject)
    if not after.endswith(" one") and (verb == "replace" or re.match(f"{_DETERMINER} |.*[^su]s$", new)):
        stays = verb == "make" or before.split()[-1] == after.split()[-1]  # a dog that is made a poodle is still a dog
        return EditRequest("replace", after=after, subject=before) if stays else EditRequest("replace", before, after)
    state = re.sub(_ACTION, r"\1ing", after.removesuffix(" one"))
    return EditRequest("alter", after=f"{state} {before}", subject=before)


def _thing(phrase: str) -> str:
    """The noun with its adjectives: without its article, its owner and its whereabouts."""
    thing = re.sub(r"^(?:him|her|his)$", "person", _WHERE.sub("", phrase).strip())
    thing = re.sub(
        rf"^(?:{_DETERMINER} )*(?:(?:pair|couple|few|existing|current|present(?= \w))(?: of)? )?(?:.*'s )?", "", thing
    )
    thing = " ".join(_ONE_OF_SEVERAL.sub("", _SIDE.sub("", thing)).split())
    plain = re.fullmatch(rf"(?!(?:{_NO_THING}|{_DETERMINER})$)[^\W_][\w '-]*", thing)
    return thing if plain and len(thing.split()) <= _LONGEST_SUBJECT else ""
