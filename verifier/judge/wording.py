"""Reduce the many ways to word an edit to a few plain commands. No model is asked, so no wording can talk one round."""

from __future__ import annotations

import re

_VERBS = {
    "remove": "delete|erase|eliminate|hide|get rid of|clear(?: away)?"
    "|(?:take|cut|edit|wipe|clean|paint) (?:out|away|off|up)",
    "add": "insert|draw|include|attach|hang|stick",
    "put": "place|position",
    "move": "shift|relocate|reposition|slide|drag",
    "replace": "(?:swap|switch)(?: out)?|substitute|exchange",
    "change": "alter|modify|update|edit|set|correct|rewrite",
    "make": "turn|convert|transform|(?:re)?colou?r|(?:re)?paint|dye|tint",
}
_OTHER_VERBS = "give|write|dress|cover|fill|let|have|keep|leave|preserve|maintain|retain|ensure|blend|do not|don't"
_VERB = "|".join([*_VERBS, *_VERBS.values(), _OTHER_VERBS])
_POLITE = (
    r"(?:(?:hi|hello|hey|please|kindly|also|then|and|now|next|finally|just|only|but|simply|completely|carefully|try to"
    r"|let's|help me(?: to)?|(?:can|could|would|will) (?:you|we)|is it possible to|go ahead and"
    r"|i(?: want| need|'d like| would like) (?:you )?to|in (?:this|the) (?:image|photo|picture))\b,? ?)*"
)
_PICTURE = "(?:this|the|my) (?:image|photo|picture)"
_MUST = r"(?:should|must|needs? to|ha(?:s|ve) to|ought to)"
PREPOSITIONS = (
    "from|on|onto|in|into|inside|at|to|for|near|next|besides?|alongside|behind|between|under(?:neath)?|beneath|below"
    "|above|over|down|up|around|by|that|which|who|so|as|out|off|across|along|against|through|towards?"
)
# Any other word before an article may be a verb, and a request that is overlooked would never be checked.
_OPENING = rf"(?:{_VERB}) |the \w+ {_MUST} |(?!(?:{PREPOSITIONS}|with|and) )\w+ (?:the|an?|it|its|his|her) "
_CLAUSES = rf"[;\n]|[.!?](?: |$)|(?:,| and| then| but| while)+ (?={_POLITE}(?:{_OPENING}))"
_SAME = r"(?:same|unchanged|untouched|intact|alone|remains?|stays?|natural(?:ly)?|realistic|seamless(?:ly)?|consistent)"
# What only asks to keep things is the pixel rules' to see to.
_IDLE = (
    rf"(?!(?:keep|leave) (?:it|them) (?!(?:the )?{_SAME}$|as ))"  # "keep it red" says how the thing is to be
    r"(?:keep|leave?|preserve?|maintain|retain|do not|don't|never|blend)(?:ing)? (?!only).+"
    r"|\d*|thanks?(?: you)?|nothing else.*|fill (?:in )?the (?:area|gap|hole|space) .+"
    rf"|(?:make (?:it|the result)|it should)(?:,| (?:look|seem|be|blend in|and|{_SAME}))+"
    rf"|(?:make sure|ensure|fill in|everything|the rest|all else)\b.*\b{_SAME}\b.*"
)
_REWRITES = (  # in order, each on the result of the last
    (rf"^(?:[-*] |\d+\) )?{_POLITE}|(?:,? (?:please|for me|thanks|completely|entirely))+$", ""),
    (rf"^(?:{_VERB}) {_PICTURE} (?:by |to (?=(?:{_VERB}) ))", ""),
    (rf"^(?:{_VERB}) {_PICTURE} so (?:that )?", "make "),
    (r"^(?:(remov|replac|chang|mov|mak|eras|delet)|(add|turn))ing ", lambda found: f"{found[2] or found[1] + 'e'} "),
    (r",? (?:without \w+ing|(?:while )?(?:keeping|leaving|preserving|maintaining)) .*", ""),
    (rf"^(?:there {_MUST} be no|no more|no(?= \w+$)|(?:i|we) don't want) ", "remove "),
    (rf"^(?:(?:\w+ ){{0,2}}there(?:'s| was| were| is| are|(?: {_MUST})? be)) (?!no )", "add "),
    (
        r"^(?:(?:use|put|add|show|have|i'd like|i want) )?((?:an?|some) .+|\w+) (?:instead|in place) of (.+)",
        r"replace \2 with \1",
    ),
    (r"^(?:i(?: want| need|'d like| would like)|have) (?=an? |some )", "add "),
    (
        r"^(?:i(?: want| need|'d like| would like)|let|have|get(?! rid)|can|could|what if|make sure|ensure)(?: that)? ",
        "make ",
    ),
    (rf"^(?!(?:{_VERB}) )(.+?) {_MUST} ", r"make \1 "),
    (r"^(make .+?) (?:to )?(?:be|become|was|were|is|are) ", r"\1 "),
    (r"^make (.+) (?:removed|deleted|erased|gone|taken (?:out|off|away)|disappear|vanish|go away)\b", r"remove \1"),
    (r"^make (.+) (?:(replace|change|move)d|(add)ed|(put))\b", r"\2\3\4 \1"),
    (r"^make (.+) (?:swapped|switched)\b", r"replace \1"),
    (r"^make (.+) (?:turned|made|painted|dyed|colou?red) (?!of |from )", r"make \1 "),
    (r"^take (?!out|off|away)(.+?) (?:out of|off of|off|out|away)\b", r"remove \1 from"),
    *((rf"^(?:{others}) ", f"{verb} ") for verb, others in _VERBS.items()),
    (r"^(change .+? to) be(?:come)? ", r"\1 "),
    (r"^make (?=.+ into an? )", "replace "),
    (r"^give (him|her|it|them|.+?(?= an? | some )|the \w+) (.+)", r"add \2 on \1"),
    (r"^(?:make|dress) (.+?) (?:to )?(?:wear|hold|carry|have|had|has|wore)(?:s|ing)? (.+)", r"add \2 on \1"),
    (r"^(?:dress|cover|fill|decorate) (.+?) (?:with|in(?! the)) (.+)", r"add \2 on \1"),
    (r"^(?:(open)|(close)) (.+)", lambda found: f"make {found[3]} {found[1] or 'closed'}"),
    (r"^put (?=the |it |him |her |them )", "move "),
    (r"^put ", "add "),
)
_IN_ITS_PLACE = (
    r"\b(?:remove|delete|erase) ([^.;,]+?),? and (?:replace (?:it|them) with ([^.;,]+)"
    r"|(?:add|put|place) ([^.;,]+?) (?:in (?:its|their) place|instead|there))"
)
_SPARING = r"\b(?:keep(?:ing)?|leav(?:e|ing)|preserv(?:e|ing)|(?:do not|don't|without) \w+) ((?:the|his|her) [\w ']+)"


def spared(text: str) -> list[str]:
    """The phrases for what is said to stay."""
    return [re.sub(rf" (?:(?:the )?{_SAME}|and|exactly)\b.*", "", each) for each in re.findall(_SPARING, text.lower())]


def commands(text: str) -> list[str]:
    """Each clause that asks for something, opening with remove, add, move, replace, change or make if it can."""
    found = []
    for written in re.split(_CLAUSES, re.sub(_IN_ITS_PLACE, r"replace \1 with \2\3", text, flags=re.I), flags=re.I):
        clause = written.strip(" ,")
        for pattern, plain in _REWRITES:
            clause = "" if re.fullmatch(_IDLE, clause, re.I) else re.sub(pattern, plain, clause, flags=re.I)
        found += [clause] * bool(clause)
    return found
