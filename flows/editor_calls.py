"""Make one attempt: call each step within the limits, and store all that went out and came back."""

from __future__ import annotations

import json
import random
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ..evidence.records.cases import Attempt, BoundaryResult, File
from ..evidence.store.generations import CallRecord, Generation
from ..evidence.store.store import sha256_of
from ..evidence.store.stored_media import stored_bytes, stored_mask, stored_path
from ..verifier.inputs.documents import suggest
from ..verifier.media import read_header
from ..verifier.outcomes import Code, Finding, VerificationError
from .editors import EditorCall
from .editors.keys import Keys
from .editors.protocol import Reply
from .generation_plan import GenerationPlan, Order

_FIRST_WAIT_SECONDS = 0.5  # doubled at each transport retry, as the OpenAI SDK does
_LONGEST_BACKOFF_SECONDS = 30
_LONGEST_WAIT_SECONDS = 900  # beyond this, stopping and resuming later serves a CI job better than waiting
_LONGEST_NOTE = 400
_SUFFIXES = {"jpeg": ".jpg", "mpo": ".jpg", "heif": ".heic"}


@dataclass(frozen=True)
class Slot:
    """One attempt of one request. The order's fixture has been fetched and normalized."""

    order: Order
    request: str
    number: int


class Caller:
    """Shared by all requests, so that the cap and a server's Retry-After hold for all of them."""

    def __init__(self, plan: GenerationPlan, generation: Generation, keys: Keys) -> None:
        self.plan, self.store = plan, generation.store
        self._generation, self._keys = generation, keys
        self._lock, self._halted = threading.Lock(), threading.Event()
        self._calls = generation.calls_begun()
        self._not_before = 0.0

    def halt(self) -> None:
        """No new call begins. Those under way are paid for, so they finish and are stored."""
        self._halted.set()

    def has_made(self, slot: Slot) -> bool:
        return self._generation.read(self._key(slot, 0)) is not None

    def require_calls(self, wanted: int) -> None:
        if self.plan.max_calls is not None and self._calls + wanted > self.plan.max_calls:
            raise VerificationError(
                Code.LIMIT_EXCEEDED,
                f"the editor may be called {self.plan.max_calls:,} times: {self._calls:,} are used, and at least "
                f"{wanted:,} more are needed. Raise --max-calls, or choose fewer cases or repeats.",
            )

    def attempt(self, slot: Slot) -> Attempt:
        """Unjudged. It is `delivered` until a verdict rejects it."""
        records: list[CallRecord] = []
        artifacts: dict[str, File] = {}
        exchange: dict[str, File] = {}
        for step in range(len(self.plan.editors)):
            record = self._generation.read(self._key(slot, step))
            if record is None:
                record = self._call(slot, step, artifacts)
                self._generation.write(self._key(slot, step), record)
            records.append(record)
            artifacts |= record.artifacts
            exchange |= {f"step {step + 1} {role}" if step else role: file for role, file in record.exchange.items()}
            if record.failure:
                exchange |= {f"artifact {boundary}": file for boundary, file in artifacts.items()}
                break
        failure, costs = records[-1].failure, [record.cost for record in records if record.cost is not None]
        names = [] if failure else [boundary.name for boundary in slot.order.case.fixture.boundaries]
        return Attempt(
            request=slot.request,
            number=slot.number,
            disposition="failed" if failure else "delivered",
            latency=sum(record.latency for record in records),
            cost=sum(costs) if costs else None,
            transport_retries=sum(record.transport_retries for record in records),
            seed=self._seed(slot),
            note=f"Step {len(records)}: {failure}" if failure and records[1:] else failure,
            exchange=exchange,
            boundaries=[BoundaryResult(boundary=name, artifact=artifacts.get(name) or _absent(name)) for name in names],
        )

    def _key(self, slot: Slot, step: int) -> str:
        order, fixture = slot.order, slot.order.case.fixture
        inputs = [fixture.source.sha256, fixture.mask and fixture.mask.converted, order.prompt, order.parameters]
        return sha256_of([order.case.id, inputs, slot.request, slot.number, step])[:32]

    def _seed(self, slot: Slot) -> int | None:
        return None if self.plan.settings.seed is None else self.plan.settings.seed + slot.number - 1

    def _call(self, slot: Slot, step: int, earlier: dict[str, File]) -> CallRecord:
        fixture, editor, entry = slot.order.case.fixture, self.plan.editors[step], self.plan.settings.steps[step]
        label = f"{slot.order.case.id}/{slot.request}/{slot.number}"
        mask, retries = None, 0
        if fixture.mask and not fixture.mask.auto:
            mask = editor.mask_file(stored_mask(self.store, fixture.mask))
        while True:
            with self._prepared(slot, mask, earlier) as call:
                self._take_turn(counted=step == 0)
                started = time.monotonic()
                reply = self._checked(step, call)
                latency = time.monotonic() - started
            if not reply.transient or retries == self.plan.settings.transport_retries:
                break
            self._back_off(retries, reply.retry_after)
            retries += 1
        sent = {key: getattr(call, key) for key in ("case", "release", "request", "attempt", "prompt", "seed")}
        sent |= {entry.adapter: editor.describe(), "parameters": slot.order.parameters}
        kept = {
            "request": self._keys.scrub(json.dumps(sent, indent=2).encode()),
            "mask": mask,
            "response": reply.raw and self._keys.scrub(reply.raw),
            **reply.sent,
        }
        source = File(**fixture.source.model_dump(include={"name", "sha256", "size", "folder"}))
        exchange = {role: self._put(f"{label}/{role}", data) for role, data in kept.items() if data}
        return CallRecord(
            case=slot.order.case.id,
            exchange={"source": source} | exchange,
            artifacts={name: self._put(f"{label}/{name}", data) for name, data in reply.artifacts.items()},
            failure=reply.failure and " ".join(self._keys.scrub_text(reply.failure).split())[:_LONGEST_NOTE],
            latency=latency,
            cost=None if reply.failure else entry.cost,
            transport_retries=retries,
        )

    @contextmanager
    def _prepared(self, slot: Slot, mask: bytes | None, earlier: dict[str, File]) -> Iterator[EditorCall]:
        """Fresh copies for every call: an editor may write over its inputs, or leave half an output behind."""
        order, fixture = slot.order, slot.order.case.fixture
        names = [boundary.name for boundary in fixture.boundaries]
        with self.store.scratch() as scratch:
            (scratch / "out").mkdir()
            source = scratch / f"source{_source_suffix(fixture.source)}"
            with stored_path(self.store, fixture.source) as path:
                (shutil.copytree if fixture.source.folder else shutil.copyfile)(path, source)
            previous = None
            if last := next((earlier[name] for name in reversed(names) if name in earlier), None):
                data = stored_bytes(self.store, last)
                previous = _written(scratch / f"previous{_suffix_of(data) or source.suffix}", data)
            yield EditorCall(
                source=source,
                mask=_written(scratch / "mask.png", mask) if mask else None,
                out=scratch / "out",
                previous=previous,
                prompt=order.prompt,
                parameters=deepcopy(order.parameters),
                seed=self._seed(slot),
                case=order.case.id,
                release=self.plan.release,
                request=slot.request,
                attempt=slot.number,
                boundaries=tuple(name for name in names if name not in earlier),
                keys=dict(self._keys.values),
                answer_size=next((order.size_at(b) for b in fixture.boundaries if b.name not in earlier), None),
            )

    def _checked(self, step: int, call: EditorCall) -> Reply:
        if not call.boundaries:
            return Reply(failure="Every boundary already has its artifact. Add one for this step under `boundaries`.")
        try:
            reply = self.plan.editors[step].edit(call)
        except VerificationError as error:
            raise VerificationError(error.code, self._keys.scrub_text(error.message)) from None
        except Exception as error:  # its text may hold a key, so it must not travel on to Prefect
            return Reply(failure=f"Calling it raised {type(error).__name__}: {error}")
        failure = reply.failure or (None if reply.artifacts else "It returned no artifact.")
        for name, data in reply.artifacts.items():
            if name not in call.boundaries:
                failure = f"It returned `{name}`, which is no boundary left to fill. {suggest(name, call.boundaries)}"
            elif self._keys.found_in(data):
                failure = f"Its `{name}` file holds a key, so nothing was kept. Leave keys out of outputs and metadata."
        return replace(reply, artifacts={}, failure=failure) if failure else reply

    def _take_turn(self, *, counted: bool) -> None:
        while not self._halted.wait(max(self._not_before - time.monotonic(), 0)):
            with self._lock:
                if time.monotonic() < self._not_before:
                    continue
                if counted:
                    self.require_calls(1)
                    self._calls += 1
            if counted:
                self._generation.begin_call()
            return
        raise VerificationError(Code.INTERRUPTED, "the generation was stopped.")

    def _back_off(self, retries: int, asked: float | None) -> None:
        if asked is None or not asked >= 0:
            self._halted.wait(min(_FIRST_WAIT_SECONDS * 2**retries, _LONGEST_BACKOFF_SECONDS) * random.uniform(0.75, 1))
        elif asked > _LONGEST_WAIT_SECONDS:
            raise VerificationError(Code.EDITOR_ERROR, f"the editor asks for a wait of {asked:,.0f} s. Come back then.")
        else:
            with self._lock:
                self._not_before = max(self._not_before, time.monotonic() + asked)

    def _put(self, name: str, data: bytes) -> File:
        return File(name=name, sha256=self.store.put(data), size=len(data))


def _absent(boundary: str) -> File:
    message = f"the editor returned nothing for the boundary `{boundary}`. Return it, or add a step under `then`."
    return File(name=boundary, error=Finding(code=Code.MISSING_ARTIFACT, message=message))


def _written(path: Path, data: bytes) -> Path:
    path.write_bytes(data)
    return path


def _source_suffix(source: File) -> str:
    """By content where that is known, since editors and servers go by the name."""
    if source.media and source.media.still:
        return _format_suffix(source.media.format)
    suffix = PurePosixPath(source.name).suffix
    return suffix if suffix[1:].isalnum() and not source.folder else ""


def _suffix_of(data: bytes) -> str | None:
    try:
        return _format_suffix(read_header(data, "the artifact").format)
    except VerificationError:
        return None


def _format_suffix(image_format: str) -> str:
    return _SUFFIXES.get(image_format.lower(), f".{image_format.lower()}")
