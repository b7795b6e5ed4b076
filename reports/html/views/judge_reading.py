"""A judge's opinion in the page's words."""

from __future__ import annotations

from ....evidence.analysis.wording import in_words
from ....verifier.edit.results import EditResult
from ....verifier.judge.results import OPINION_STATUSES, Exchange, Label
from ....verifier.outcomes import Status
from ..page_data import Item, Listing

_LABEL_STATUSES: dict[Label, Status | None] = {"requested": None, "consequence": None, "collateral": Status.REVIEW}
_SHOWN_CHANGES = 12


def judge_listings(edit: EditResult) -> list[Listing]:
    if not (edit.judgment and edit.opinion):
        return []
    judgment = edit.judgment
    weight = "Its opinion counts here" if judgment.trusted else "Its opinion only advises here"
    reason = judgment.reason if edit.opinion == judgment.own_opinion else "by the pixel rules"
    items = [Item(status=OPINION_STATUSES[edit.opinion], word=in_words(edit.opinion), text=reason or "")]
    items += [
        Item(status=_LABEL_STATUSES[c.label], word=c.label, text=f"change {number}: {c.reason}", bbox=c.bbox)
        for number, c in enumerate(edit.changes[:_SHOWN_CHANGES], 1)
        if c.label and c.reason
    ]
    items.append(Item(status=None, word="judge", text=f"{judgment.judge}. {weight}."))
    asked = [Item(status=None, word=one.picture, text=_said(one), bbox=one.bbox) for one in judgment.questions]
    listings = [Listing(title="Opinion", items=items), Listing(title="What the judge was asked", items=asked)]
    return [listing for listing in listings if listing.items]


def _said(exchange: Exchange) -> str:
    question, answer = exchange.question.partition(" Answer ")[0].replace(" in this image", ""), exchange.answer
    return f"{question} {answer if isinstance(answer, str) else f'{answer:+}'}"
