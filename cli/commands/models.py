"""`pixelfence models`: fetch the models, which nothing else downloads."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from ...evidence.store.locations import reading
from ...evidence.store.urls import redact
from ...verifier.coverage.detectors import face_model
from ...verifier.inputs.files import file_sha256
from ...verifier.inputs.hub_model import HubModel
from ...verifier.judge import model_files
from ...verifier.outcomes import Code, Outcome, Record, Status, VerificationError
from .. import terminal

# Each model, with what finds the weights that a check would use.
MODELS: dict[str, tuple[HubModel, Callable[[], Path]]] = {
    "faces": (face_model.YUNET, face_model.model_path),
    "judge": (model_files.SMOLVLM, model_files.weights_path),
}

app = typer.Typer(add_completion=False, help="Download a model, or see which file is in use.")
NameArgument = Annotated[str, typer.Argument(metavar="[MODEL]", help=f"One of: {', '.join(MODELS)}.")]


class ModelFile(Outcome):
    path: str
    sha256: str


class ListedModel(Record):
    name: str
    path: str | None = None
    sha256: str | None = None
    problem: str | None = None  # why it cannot be used, and what to run


class ModelList(Outcome):
    models: tuple[ListedModel, ...]


@app.command()
def download(
    name: NameArgument = "faces",
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="URL",
            help="A copy: the file, or the folder of a model with several. Default: Hugging Face, or HF_ENDPOINT.",
        ),
    ] = None,
    as_json: terminal.JsonOption = False,
) -> None:
    """Download a model at its pinned revision, and check its hashes."""
    model = _known(name)[0]
    try:
        model.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=model.folder) as scratch:
            for file, expected in model.files.items():
                path = _from_copy(model, file, source, scratch) if source else _from_hub(model, file, scratch)
                if (found := file_sha256(path)) != expected:
                    raise VerificationError(
                        Code.MISSING_MODEL,
                        f"{file} from {redact(source or model.repository)} has the hash {found}, not {expected}, and "
                        "was not kept. Try another source with --from.",
                    )
            for file in model.files:
                (model.folder / file).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, file).replace(model.folder / file)
    except OSError as error:
        raise VerificationError(
            Code.OUTPUT_ERROR,
            f"{model.folder} cannot be written: {error.strerror}. Set PIXELFENCE_HOME to another folder.",
        ) from None
    _finish(name, model.weights, as_json)


@app.command("list")
def list_models(name: NameArgument = "", as_json: terminal.JsonOption = False) -> None:
    """Print the path and hash of each model's weights. Name one to make its absence an error."""
    if name:
        _finish(name, _known(name)[1](), as_json)
    listing = ModelList(status=Status.PASS, models=tuple(map(_listed, MODELS)))
    lines = [f"{one.name}  {one.problem or f'{one.path}  sha256 {one.sha256}'}" for one in listing.models]
    terminal.finish(listing, as_json, lambda: terminal.say("\n".join(lines)))


def _listed(name: str) -> ListedModel:
    try:
        path = MODELS[name][1]()
        return ListedModel(name=name, path=str(path), sha256=file_sha256(path))
    except VerificationError as error:
        return ListedModel(name=name, problem=error.message)


def _known(name: str) -> tuple[HubModel, Callable[[], Path]]:
    if name not in MODELS:
        raise VerificationError(Code.MISSING_MODEL, f"There is no model {name!r}. Name one of: {', '.join(MODELS)}.")
    return MODELS[name]


def _from_copy(model: HubModel, file: str, source: str, scratch: str) -> Path:
    location = f"{source.rstrip('/')}/{file}" if len(model.files) > 1 or Path(source).is_dir() else source
    (path := Path(scratch, file)).parent.mkdir(parents=True, exist_ok=True)
    with reading(location, redact(location), limit=model.max_bytes) as copy, path.open("wb") as kept:
        shutil.copyfileobj(copy, kept)
    return path


def _from_hub(model: HubModel, file: str, scratch: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError

    endpoint = (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")
    try:
        hf_hub_download(model.repository, file, revision=model.revision, endpoint=endpoint, local_dir=scratch)
    except Exception as error:  # the client raises its own errors, and those of whichever HTTP library it uses
        refusal = next((one for one in (error, error.__cause__) if isinstance(one, HfHubHTTPError)), None)
        code, problem = _hub_problem(model, refusal.response.status_code if refusal else None, constants.HF_HUB_OFFLINE)
        raise VerificationError(
            code,
            f"{model.repository} was not downloaded: {redact(endpoint)} {problem}. Set HF_ENDPOINT to a mirror that "
            "has it, or fetch it elsewhere and pass it with --from.",
        ) from None
    return Path(scratch, file)


def _hub_problem(model: HubModel, status: int | None, offline: bool) -> tuple[Code, str]:
    if status in {401, 403}:
        return Code.ACCESS_DENIED, (
            f"refused it ({status}). The model needs no account, so a proxy or a mirror may not allow it, or HF_TOKEN "
            "may be out of date"
        )
    if status == 404:
        return Code.MISSING_MODEL, f"does not have its revision {model.revision[:7]} (404)"
    unanswered = "was not asked, since HF_HUB_OFFLINE is set" if offline else "cannot be reached"
    return Code.ENDPOINT_UNREACHABLE, f"failed ({status})" if status else unanswered


def _finish(name: str, path: Path, as_json: bool) -> None:
    model = ModelFile(status=Status.PASS, path=str(path), sha256=file_sha256(path))
    terminal.finish(model, as_json, lambda: terminal.say(f"{name}  {path}  sha256 {model.sha256}"))
