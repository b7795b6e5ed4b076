"""`pixelfence models`: fetch the face model, which nothing else downloads."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Annotated

import typer

from ...verifier.coverage.detectors import face_model
from ...verifier.outcomes import Code, Outcome, Status, VerificationError
from .. import terminal

app = typer.Typer(add_completion=False, help="Download the model that --find faces needs, or see which is in use.")


class ModelFile(Outcome):
    path: str
    sha256: str


@app.command()
def download(
    source: Annotated[
        str, typer.Option("--from", metavar="URL", help="A mirror or a file. Default: OpenCV's Hugging Face page.")
    ] = face_model.URL,
    as_json: terminal.JsonOption = False,
) -> None:
    """Download the YuNet face detector (230 kB, MIT licence) and check its hash."""
    from ...evidence.store.locations import read_location
    from ...evidence.store.urls import redact

    data, path = read_location(source, limit=face_model.MAX_BYTES), face_model.downloaded_path()
    if (found := hashlib.sha256(data).hexdigest()) != face_model.SHA256:
        raise VerificationError(
            Code.MISSING_MODEL,
            f"{redact(source)} has the hash {found}, not {face_model.SHA256}, and was not kept. Try another source "
            "with --from, or name a model that you trust with --face-model.",
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        (partial := path.with_suffix(".part")).write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise VerificationError(
            Code.OUTPUT_ERROR, f"{path} cannot be written: {error.strerror}. Set PIXELFENCE_HOME to another folder."
        ) from None
    _finish(path, as_json)


@app.command("list")
def list_models(as_json: terminal.JsonOption = False) -> None:
    """Print the path and hash of the face model in use."""
    _finish(face_model.model_path(), as_json)


def _finish(path: Path, as_json: bool) -> None:
    sha256 = hashlib.sha256(face_model.read_model(str(path))).hexdigest()
    model = ModelFile(status=Status.PASS, path=str(path), sha256=sha256)
    terminal.finish(model, as_json, lambda: terminal.say(f"faces  {path}  sha256 {sha256}"))
