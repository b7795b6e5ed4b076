"""The containment check, from inputs as users have them."""

from __future__ import annotations

import hashlib
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ..imaging.masks import Mask, MaskConvention, MaskFit, convert_mask, with_shapes
from ..imaging.shapes import WrittenBox
from ..inputs.documents import validate
from ..judge.requests import checked_instruction
from ..judge.spec import JudgeChoice, judge_for
from ..media import ImageInput, Picture, load_picture
from ..media.loading import Encoded, finish_loading, start_loading
from ..media.strips import thread_count
from ..outcomes import Box, Code, ErrorResult, Settings, VerificationError
from .comparison import Comparison, compare_pictures
from .contract import Contract
from .normalization import require_same_size
from .notebook import overlay_png
from .oracle_calls import OracleChoice, oracle_specs, with_oracles
from .results import EditResult
from .zones import Zones, divide


def check_edit(
    source: ImageInput,
    candidate: ImageInput,
    mask: ImageInput | None,
    contract: Contract,
    *,
    boxes: Sequence[Box] = (),
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    oracles: Iterable[OracleChoice] = (),
    keep: Sequence[Box | ImageInput] = (),
    instruction: str | None = None,
    judge: JudgeChoice | None = None,
    hints: bool = True,
) -> EditResult:
    """Check that an edit changed what it was asked to change, and nothing else.

    Args:
        source: The image before the edit: a path, bytes, a Pillow image or an array.
        candidate: The image after the edit.
        mask: The image that marks what may change. With neither a mask nor `boxes`, the result lists the `changes`.
        contract: The limits, such as `Contract.from_file("exact")`.
        boxes: Places that may change, each as `(left, top, right, bottom)` in the source's pixels.
        mask_convention: What marks the edit: `white` (the default), `black`, `transparent`, `opaque` or `nonzero`.
        mask_fit: `scale` or `letterbox`, for a mask that was drawn on a preview.
        oracles: What is to judge the new content, as a suite names it: `["blend", {"name": "text", ...}]`.
        keep: What must survive wherever it lands: `"text"`, `"faces"`, and boxes or masks of objects in the source.
        instruction: What the editor was asked. A judge reads it, labels the `changes` and gives an `opinion`.
        judge: As a suite names it: `{"url": ..., "model": ...}`. By default, the embedded model. `"none"` asks none.
        hints: False saves looking for the cause of a failure.

    Returns:
        The measurements. A broken rule is a result whose `status` is not PASS.

    Raises:
        VerificationError: The inputs cannot be evaluated. Its `code` and `message` say why.

    Example:
        >>> result = check_edit("source.png", "edited.png", "mask.png", Contract.from_file("exact"))
        >>> result.status, result.protected_bbox
    """
    _require_contract(contract)
    contract = contract.keeping(keep)
    reading: dict[str, Any] = {"boxes": boxes, "mask_convention": mask_convention, "mask_fit": mask_fit}
    asking: dict[str, Any] = {"oracles": oracles, "instruction": instruction, "judge": judge}
    result = compare_inputs(source, candidate, mask, contract, **reading, **asking, hints=hints)[0].result
    recalls = [_recall(image) for image in (source, candidate, mask) if image is not None]

    def repeat() -> Comparison | None:
        images: list[Any] = [recall() for recall in recalls]
        if any(image is None for image in images):
            return None
        return compare_inputs(*[*images, None][:3], contract=contract, **reading, hints=False)[0]

    result.illustrate_with(partial(overlay_png, repeat))
    return result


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

    Args:
        candidates: Any iterable of images.
        workers: How many candidates are held decoded at a time. The other arguments are those of `check_edit`.

    Returns:
        A result for each candidate, in order, with an `ErrorResult` for one that cannot be evaluated.

    Raises:
        VerificationError: The source, the mask or the contract cannot be used.

    Example:
        >>> results = check_edits("source.png", ["first.png", "retry.png"], "mask.png", Contract.from_file("exact"))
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
    source: ImageInput | Encoded,
    candidate: ImageInput | Encoded,
    mask: ImageInput | Encoded | None,
    contract: Contract,
    *,
    boxes: Sequence[Box] = (),
    mask_convention: MaskConvention | None = None,
    mask_fit: MaskFit | None = None,
    oracles: Iterable[OracleChoice] = (),
    instruction: str | None = None,
    judge: JudgeChoice | None = None,
    hints: bool = True,
) -> tuple[Comparison, Mask]:
    _require_contract(contract)
    specs = oracle_specs(oracles)
    judging = judge_for(instruction, judge)
    if mask is None and (mask_convention or mask_fit):
        raise VerificationError(Code.USAGE, "A mask's convention or fit is given, and no mask. Name the mask too.")
    boxes = written_boxes(boxes)
    with ThreadPoolExecutor(3) as pool:  # decoding is most of the cost, and decoders release the GIL

        def load(image: ImageInput | Encoded, role: str) -> Future[Picture]:
            if isinstance(image, str | os.PathLike):
                return pool.submit(load_picture, image, role)
            return pool.submit(finish_loading, image if isinstance(image, Encoded) else start_loading(image, role))

        first = load(source, "source")
        if specs and not isinstance(candidate, Encoded):  # an oracle may ask for the hash of its bytes
            candidate = start_loading(candidate, "candidate")
        second, third = load(candidate, "candidate"), None if mask is None else load(mask, "mask")
        import_module(".part_rules", __package__)  # and with it OpenCV, while the files are decoded
        before, after, drawn = first.result(), second.result(), third and third.result()
    try:
        converted = drawn and convert_mask(drawn, before.size, convention=mask_convention, fit=mask_fit)
        converted = with_shapes(converted, boxes, (), before.size)
    except VerificationError:
        if not contract.reframe:
            require_same_size(before.size, after.size, after.name)  # geometry first
        raise
    comparison = compare_pictures(before, after, converted, contract, hints=hints)
    if judging:
        from .judge_calls import with_judge

        comparison = replace(comparison, result=with_judge(comparison, checked_instruction(instruction), judging))
    elif instruction:
        shown = comparison.result.model_copy(update={"instruction": checked_instruction(instruction)})
        comparison = replace(comparison, result=shown)
    if specs:
        sha256 = hashlib.sha256(candidate.data).hexdigest() if isinstance(candidate, Encoded) else ""
        comparison = replace(comparison, result=with_oracles(comparison, specs, (before, after), converted, sha256))
    return comparison, converted


class _Boxes(Settings):
    boxes: tuple[WrittenBox, ...]


def written_boxes(boxes: Sequence[Box]) -> Sequence[Box]:
    return validate(_Boxes, {"boxes": boxes}, name="the case", code=Code.USAGE).boxes if len(boxes) else ()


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
