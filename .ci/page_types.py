"""Print the types of all that the pages' scripts are sent, so that a script and its model cannot part unnoticed."""

from __future__ import annotations

import json
from typing import Any

from pydantic.json_schema import models_json_schema

from pixelfence.evidence.analysis.attempts.rates import AttemptSummary
from pixelfence.evidence.analysis.releases.run_comparison import RunComparison
from pixelfence.evidence.records.cases import KINDS
from pixelfence.reports.html.page_data import CasePage, LabelledMeasure, Overview, Terms
from pixelfence.reports.ui.amendments import Amended, AmendmentDraft
from pixelfence.reports.ui.app import Objection, RowList
from pixelfence.reports.ui.history_page import HistoryPage
from pixelfence.reports.ui.queue_page import Aftermath, DecisionLog, Queue
from pixelfence.reports.ui.runs_page import RunList

REPORT = (AttemptSummary, CasePage, LabelledMeasure, Overview, RunComparison, Terms)
APP = (Aftermath, Amended, AmendmentDraft, DecisionLog, HistoryPage, Objection, Queue, RowList, RunList)
PLAIN = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean", "null": "null"}


def type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2].replace("-", "_")
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(map(type_of, choices))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "properties" in schema:
        unsent = KINDS if schema["title"] == "BoundaryResult" else ()
        return f"{{ {' '.join(field(*each) for each in schema['properties'].items() if each[0] not in unsent)} }}"
    if schema.get("type") == "array":
        return f"({' | '.join(dict.fromkeys(map(type_of, schema.get('prefixItems') or [schema.get('items', {})])))})[]"
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return f"{{ [key: string]: {type_of(values) if isinstance(values, dict) else 'unknown'} }}"
    return PLAIN.get(schema.get("type", ""), "unknown")


def field(name: str, schema: dict[str, Any]) -> str:
    """A field that is None is left out."""
    choices = schema.get("anyOf", [schema])
    stated = [choice for choice in choices if choice != {"type": "null"}]
    return f"{json.dumps(name)}{'?' * (stated != choices)}: {type_of({'anyOf': stated})};"


if __name__ == "__main__":
    _, schemas = models_json_schema([(model, "serialization") for model in (*REPORT, *APP)])
    types = (f"  type {type_of({'$ref': name})} = {type_of(schema)};" for name, schema in schemas["$defs"].items())
    print("declare namespace Data {", *types, "}", sep="\n")
