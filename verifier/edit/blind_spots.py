"""What a PASS under a contract says nothing about."""

from __future__ import annotations

from .contract import Contract
from .survey import Survey

WITHOUT_ORACLE = "whether the new content is what was asked for (an oracle can)"
RIGHT_PLACES = "whether the changes are in the right places"


def not_checked(survey: Survey, contract: Contract) -> tuple[str, ...]:
    drifts = contract.max_local_change is not None
    identity = ["who is shown: a kept face was not redrawn, which is no claim about identity"] * (
        "faces" in survey.keep
    )
    if contract.keep and survey.changes is not None:
        return WITHOUT_ORACLE, "all but what is kept", *identity
    reduced = survey.source.size != survey.source_size
    spots = {
        WITHOUT_ORACLE: True,
        "whether anything was edited at all": not contract.min_requested_fraction,
        RIGHT_PLACES: survey.changes is not None,
        "changes too faint or small to stand out from drift": drifts and contract.max_protected_fraction,
        f"changes of up to {contract.channel_tolerance} levels": contract.channel_tolerance and not drifts,
        f"changes in up to {contract.max_protected_fraction * 100:g}% of protected pixels": (
            contract.max_protected_fraction and not drifts
        ),
        "small changes in the halo round the mask": survey.halo and survey.halo.pixels,
        "detail finer than {}x{} shows".format(*survey.source.size): reduced,
        "the border that was added, but for bold things in it": survey.framing.get("added"),
    }
    return *(spot for spot, applies in spots.items() if applies), *identity
