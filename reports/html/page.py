"""Put the page together: its data, its styles and its scripts, under a policy that lets nothing else in or out."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from ...evidence.records.cases import KINDS
from ...evidence.store.urls import redact
from ...verifier.outcomes import Record
from ..output_folder import OutputFolder
from .bundles import Bundles
from .linking import linked
from .page_data import CasePage, Overview, Terms

if TYPE_CHECKING:
    from jinja2 import Template

REPORT = "report.html"

_PAGE = Path(__file__).parent / "page"
# Left out of a case: what the page never shows, its results, which it gets as readings, and the oracles' settings.
_UNSHOWN: dict[str, Any] = {
    "case": {
        "attempts": {"__all__": {"stages": True, "boundaries": {"__all__": set(KINDS)}}},
        "fixture": {"oracles": {"__all__": {"spec"}}},
    }
}


def case_json(page: CasePage) -> str:
    return _without_secrets(page.model_dump_json(exclude=_UNSHOWN, exclude_none=True))


def page_json(record: Record) -> str:
    return _without_secrets(record.model_dump_json(exclude_none=True))


def write_page(folder: OutputFolder, overview: Overview, bundles: Bundles, name: str = REPORT) -> Path:
    inline = {f"bundle-{number}": json.dumps(texts) for number, texts in bundles.finish().items()}
    title = f"{overview.status} · {redact(overview.title)}"
    pieces = render_page(title, {"overview": page_json(overview), **inline}, folder=bundles.folder_name)
    with folder.creating(name) as path, path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(pieces)
    return path


def render_page(
    title: str, data: Mapping[str, str], *, folder: str | None = None, app: Path | None = None
) -> Iterator[str]:
    """`data` is JSON by element id. An `app` adds its styles, brings its own script, and may call its server."""
    from markupsafe import Markup

    sheets = (file for root in filter(None, (_PAGE, app)) for file in sorted(root.glob("styles/*.css")))
    style = "\n".join(file.read_text("utf-8") for file in sheets)
    script = linked((app or _PAGE) / "scripts" / "main.js")
    data = {**data, "terms": page_json(Terms())}
    return template_at(_PAGE / "report.html.j2").generate(
        title=title,
        # So escaped, JSON cannot end its script element, or open a comment in it.
        data=((name, Markup(text.replace("<", "\\u003c"))) for name, text in data.items()),
        folder=folder or "",
        served=app is not None,
        style=Markup(style),
        script=Markup(script),
        style_hash=policy_hash(style),
        script_hash=policy_hash(script),
    )


def template_at(path: Path) -> Template:
    from jinja2 import Environment, StrictUndefined

    return Environment(autoescape=True, undefined=StrictUndefined).from_string(path.read_text("utf-8"))


def policy_hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _without_secrets(text: str) -> str:
    """Names are redacted when they are stored. This catches a URL in anything else, such as an oracle's message."""

    def clean(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {redact(key): clean(item) for key, item in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return redact(value) if isinstance(value, str) and "://" in value else value

    return json.dumps(clean(json.loads(text)), separators=(",", ":")) if "://" in text else text
