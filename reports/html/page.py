"""Put the page together: its data, its styles and its scripts, under a policy that lets nothing else in or out."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path

from pydantic import JsonValue

from ...evidence.store.urls import redact
from ..output_folder import OutputFolder
from .bundles import Bundles
from .page_data import CasePage, Overview, Reference

REPORT = "report.html"

_PAGE = Path(__file__).parent / "page"
_LAST_SCRIPT = "main.js"  # the others only declare
# Left out of a case: what the page never shows, and the oracles' files and settings, which their results repeat.
_UNSHOWN = {"case": {"attempts": {"__all__": {"stages"}}, "fixture": {"oracles": {"__all__": {"spec"}}}}}


def add_case(bundles: Bundles, page: CasePage) -> Reference:
    shown = page.case
    if page.level == "none":
        shown = shown.model_copy(deep=True)
        for _, result in shown.results():
            result.edit = result.edit and result.edit.model_copy(update={"worst_pixel": None})
    text = page.model_copy(update={"case": shown}).model_dump_json(exclude=_UNSHOWN, exclude_none=True)
    return bundles.add(_without_secrets(text))


def write_page(folder: OutputFolder, overview: Overview, bundles: Bundles, name: str = REPORT) -> Path:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    def data(text: str) -> Markup:
        """JSON that cannot end its script element, or open a comment in it."""
        return Markup(text.replace("<", "\\u003c"))

    inline = bundles.finish()
    style = "\n".join(file.read_text("utf-8") for file in sorted((_PAGE / "styles").glob("*.css")))
    files = sorted((_PAGE / "scripts").glob("*.js"), key=lambda file: (file.name == _LAST_SCRIPT, file.name))
    script = '(() => {\n"use strict";\n' + "\n".join(file.read_text("utf-8") for file in files) + "})();"
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        (_PAGE / "report.html.j2").read_text("utf-8")
    )
    pieces = template.generate(
        title=redact(overview.title),
        status=overview.status,
        overview=data(_without_secrets(overview.model_dump_json(exclude_none=True))),
        bundles=((number, data(json.dumps(texts))) for number, texts in inline.items()),
        folder=bundles.folder_name or "",
        style=Markup(style),
        script=Markup(script),
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    with folder.creating(name) as path, path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(pieces)
    return path


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _without_secrets(text: str) -> str:
    """Names are redacted when they are stored. This catches a URL in anything else, such as an oracle's message."""

    def clean(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {redact(key): clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return redact(value) if isinstance(value, str) else value

    return json.dumps(clean(json.loads(text)), separators=(",", ":")) if "://" in text else text
