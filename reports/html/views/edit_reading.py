"""An edit's result in the page's words."""

from __future__ import annotations

from ....evidence.analysis.wording import counted, in_words
from ....evidence.records.cases import BoundaryResult
from ....verifier.edit.results import EditResult
from ....verifier.measured import Place, listed_changes
from ....verifier.outcomes import Code, Status
from ..page_data import Item, Listing, Reading
from .judge_reading import judge_listings
from .protocol import first_finding


def edit_reading(result: BoundaryResult) -> Reading | None:
    if (edit := result.edit) is None:
        return None
    contract, worst = edit.contract, edit.worst_pixel
    changes = counted(len(edit.changes), "change") if edit.changes else ""
    reading = Reading(
        size=(edit.width, edit.height),
        caption=_caption(edit, result),
        figure=changes or _figure(edit),
        summary=changes
        or f"{edit.protected_changed:,} protected px, {edit.requested_changed_fraction:.0%} of requested",
        measures=list(edit.measures),
        notes=[f"A pixel has changed when its delta is above {contract.channel_tolerance}."],
        facts=_facts(edit),
        contract=contract.model_dump(mode="json", exclude_none=True),
        not_checked=edit.not_checked,
        changes=listed_changes(edit),
        strays=[
            Place(label="Change", detail=f"score {one.score:g}", bbox=one.bbox, failing=True, severity=one.severity)
            for one in edit.local_changes
            if one.area
        ],
        opinion=edit.opinion and in_words(edit.opinion),
        listings=judge_listings(edit)
        + ([Listing(title="Parts of the mask", items=_parts(edit))] if edit.parts[1:] else []),
        places_note=f"The largest {len(edit.components)} of {edit.component_count:,} components."
        if edit.components_truncated
        else None,
        # Under drift, the worst pixel is mostly a codec's ringing.
        pixel=(worst.x, worst.y) if worst and contract.max_local_change is None else None,
        tolerance=contract.channel_tolerance,
        largest_delta=edit.max_protected_delta,
        drift_limit=contract.max_local_change,
        outlines={"requested": "changed pixels" if edit.changes else "mask"},
        samples="As aligned" if any(transform.kind == "reframe" for transform in edit.transforms) else "As stored",
        regions=[region.name for region in contract.strict_regions],
    )
    if contract.keep and edit.changes:  # the rest of the picture is free
        reading.outlines.clear()
    if edit.halo:
        reading.outlines["halo"] = "halo"
    if edit.strict_regions:
        reading.outlines["strict"] = "strict region"
    return reading


def _parts(edit: EditResult) -> list[Item]:
    """The untouched first."""
    gate = next((one.gate for one in edit.measures if one.rule == "max_untouched_parts" and not one.held), None)
    untouched = {"block": Status.FAIL, "review": Status.REVIEW}.get(gate or "report")
    return [
        Item(
            status=Status.PASS if part.changed else untouched,
            word="changed" if part.changed else "unfinished" if part.left_over else "untouched",
            text=str(list(part.bbox)) + ("" if part.score is None else f", score {part.score:.3g}"),
            bbox=part.bbox,
        )
        for part in sorted(edit.parts, key=lambda part: part.changed)
    ]


def _caption(edit: EditResult, result: BoundaryResult) -> str:
    codes = [finding.code for finding in result.findings]
    if codes[:1] == [Code.REQUESTED_UNCHANGED]:
        return f"{edit.requested_changed_fraction:.0%} of mask edited"
    if edit.kept and (edit.changes or Code.KEPT_CHANGED in codes):
        return f"{sum(thing.status is Status.PASS for thing in edit.kept)} of {len(edit.kept)} kept"
    if edit.changes:
        return counted(len(edit.changes), "change")
    if Code.LOCAL_CHANGE in codes and edit.local_changes:
        return f"{counted(len(edit.local_changes), 'place')} above drift"
    if edit.contract.max_local_change and Code.PROTECTED_CHANGED not in codes:  # a count of pixels is then of noise
        return first_finding(result) or "only drift outside"
    halo = edit.halo.changed if edit.halo and Code.HALO_CHANGED in codes else 0
    return f"{edit.protected_changed + halo:,} px outside"


def _figure(edit: EditResult) -> str:
    if edit.contract.max_local_change is not None:  # changed pixels are then mostly drift
        return next((f"score {m.value:.3g}" for m in edit.measures if m.rule == "max_local_change" and not m.held), "")
    return f"{edit.protected_changed:,} px" if edit.protected_changed else ""


def _facts(edit: EditResult) -> list[tuple[str, str]]:
    metrics = edit.metrics.model_dump(exclude_none=True) if edit.metrics else {}
    facts = [
        ("protected", f"{edit.protected_changed:,} of {edit.protected_pixels:,} pixels changed"),
        ("requested", f"{edit.requested_changed:,} of {edit.requested_pixels:,} pixels changed"),
        ("colour", " → ".join(dict.fromkeys([edit.source_color, edit.candidate_color]))),
        ("metrics", ", ".join(f"{name.upper()} {value:.4g}" for name, value in metrics.items())),
        *(("applied", transform.message) for transform in edit.transforms),
    ]
    return [fact for fact in facts if fact[1]]
