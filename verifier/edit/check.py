"""The containment check, from inputs as users have them."""

from __future__ import annotations

import hashlib
import os
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from ..imaging.masks import Mask, MaskConvention, MaskFit, convert_mask
from ..media import ImageInput, Picture, load_picture
from ..media.loading import Encoded, finish_loading, start_loading
from ..media.strips import thread_count
from ..outcomes import Code, ErrorResult, VerificationError
from .comparison import Comparison, compare_pictures
from .contract import Contract
from .normalization import require_same_size
from .notebook import overlay_png
from .results import EditResult
from .zones import Zones, divide


def check_edit(
    source: ImageInput,
    candidate: ImageInput,
    mask: ImageInput,
    contract: Contract,
    *,
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    hints: bool = True,
) -> EditResult:
    """Check that `candidate` differs from `source` inside `mask`, and nowhere else, as far as `contract` demands.

    Images are paths, bytes, Pillow images or arrays. A broken rule is a result whose `status` is not PASS. Inputs
    that cannot be evaluated raise `VerificationError`. `hints=False` saves looking for the cause of a failure.
    """
    comparison, _ = compare_inputs(
        source, candidate, mask, contract, mask_convention=mask_convention, mask_fit=mask_fit, hints=hints
    )
    recalls = [_recall(image) for image in (source, candidate, mask)]

    def repeat() -> Comparison | None:
        before, after, drawn = (recall() for recall in recalls)
        if before is None or after is None or drawn is None:
            return None
        return compare_inputs(
            before, after, drawn, contract, mask_convention=mask_convention, mask_fit=mask_fit, hints=False
        )[0]

    comparison.result.illustrate_with(partial(overlay_png, repeat))
    return comparison.result


def check_edits(
    source: ImageInput,
    candidates: Iterable[ImageInput],
    mask: ImageInput,
    contract: Contract,
    *,
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    hints: bool = True,
    workers: int | None = None,
) -> list[EditResult | ErrorResult]:
    """`check_edit` for several candidates of one source, which is decoded once. Equal files are compared once.

    Results are in the candidates' order, with an `ErrorResult` for one that cannot be evaluated. A fault of the
    source, the mask or the contract raises. At most `workers` candidates are held decoded at a time.
    """
    _require_contract(contract)
    single = isinstance(candidates, str | bytes | os.PathLike) or not isinstance(candidates, Iterable)
    if single or getattr(candidates, "ndim", 4) < 4 or (workers is not None and workers < 1):
        raise VerificationError(Code.USAGE, "check_edits takes a list of candidates, and at least one worker.")
    workers = workers or thread_count()
    original, drawn = start_loading(source, "source"), start_loading(mask, "mask")

    def prepare() -> tuple[Picture, Mask, Zones]:
        before = finish_loading(original)
        converted = convert_mask(finish_loading(drawn), before.size, convention=mask_convention, fit=mask_fit)
        return before, converted, divide(converted, contract)

    def judge(candidate: Encoded | Picture) -> EditResult | ErrorResult:
        try:
            after = finish_loading(candidate)
            before, converted, zones = prepared.result()
            return compare_pictures(before, after, converted, contract, zones=zones, hints=hints).result
        except VerificationError as error:
            return error.result

    results: list[Future[EditResult | ErrorResult] | ErrorResult] = []
    by_content: dict[bytes, Future[EditResult | ErrorResult]] = {}
    with ThreadPoolExecutor(workers) as pool:
        prepared = pool.submit(prepare)
        running: set[Future[EditResult | ErrorResult]] = set()
        for number, image in enumerate(candidates, 1):
            if len(running) > workers:  # one is read ahead
                running = wait(running, return_when=FIRST_COMPLETED).not_done
                prepared.result()
            try:
                candidate = start_loading(image, f"candidate {number}")
            except VerificationError as error:
                results.append(error.result)
                continue
            key = hashlib.sha256(candidate.data).digest() if isinstance(candidate, Encoded) else number.to_bytes(8)
            if key not in by_content:
                by_content[key] = pool.submit(judge, candidate)
                running.add(by_content[key])
            results.append(by_content[key])
    prepared.result()
    if not results:
        raise VerificationError(Code.NO_CASES, "There are no candidates, so nothing was checked. Pass at least one.")
    return [result.result() if isinstance(result, Future) else result for result in results]


def compare_inputs(
    source: ImageInput,
    candidate: ImageInput,
    mask: ImageInput,
    contract: Contract,
    *,
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    hints: bool = True,
) -> tuple[Comparison, Mask]:
    _require_contract(contract)
    with ThreadPoolExecutor(3) as pool:  # decoding is most of the cost, and decoders release the GIL
        images = {"source": source, "candidate": candidate, "mask": mask}
        loading = [
            pool.submit(load_picture, image, role)
            if isinstance(image, str | os.PathLike)
            else pool.submit(finish_loading, start_loading(image, role))
            for role, image in images.items()
        ]
        before, after, drawn = (future.result() for future in loading)
    try:
        converted = convert_mask(drawn, before.size, convention=mask_convention, fit=mask_fit)
    except VerificationError:
        require_same_size(before.size, after.size, after.name)  # geometry first
        raise
    return compare_pictures(before, after, converted, contract, hints=hints), converted


def _require_contract(contract: object) -> None:
    if not isinstance(contract, Contract):
        raise VerificationError(
            Code.USAGE, f"The contract is a {type(contract).__name__}. Pass Contract(...) or Contract.from_file(path)."
        )


def _recall(image: ImageInput) -> Callable[[], ImageInput | None]:
    """A way back to an input that does not keep its pixels in memory."""
    if isinstance(image, str | os.PathLike):
        return Path(image).absolute
    return (lambda: None) if isinstance(image, bytes | bytearray) else weakref.ref(image)
