"""JSON Schemas of the files that users write, for their editors. `make schema` writes them to manifests/."""

from __future__ import annotations

import json
import sys
from importlib import import_module
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from ...verifier.coverage.contract import CoverageContract
from ...verifier.edit.contract import Contract
from ...verifier.judge.spec import EMBEDDED, JudgeSpec
from ...verifier.oracles import OracleSpec
from ...verifier.oracles.spec import BUILT_IN
from ...verifier.outcomes import Settings
from .suite import Suite

MODELS: dict[str, type[Settings]] = {
    "suite.schema.json": Suite,
    "contract.schema.json": Contract,
    "coverage-contract.schema.json": CoverageContract,
}


class _AsWritten(GenerateJsonSchema):
    """Adds the shorthands that pydantic accepts and leaves out of a schema."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """`id: 7` is read as text."""
        text = super().str_schema(schema)
        return text if "pattern" in text else text | {"type": ["string", "number"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """A list that a validator sees first may be written as its one item: `required: SALE`."""
        written = super().function_before_schema(schema)
        return {"anyOf": [written["items"], written]} if "items" in written else written

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        mapping = super().model_schema(schema)
        if schema["cls"] is JudgeSpec:
            return {"anyOf": [{"const": EMBEDDED}, mapping]}
        if schema["cls"] is not OracleSpec:
            return mapping
        mapping["description"] = "An oracle's `name`, its `gate` and its own settings."
        mapping["properties"]["name"]["examples"] = list(BUILT_IN)
        mapping["allOf"] = [self._settings_of(name) for name in BUILT_IN]
        return {"anyOf": [{"type": "string", "minLength": 1, "examples": list(BUILT_IN)}, mapping]}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def _settings_of(self, name: str) -> JsonSchemaValue:
        oracle = getattr(import_module(f"...verifier.oracles.{name}", __package__), BUILT_IN[name])
        oracle.model_rebuild()
        own = dict(self.resolve_ref_schema(self.generate_inner(oracle.__pydantic_core_schema__)))
        own["properties"] = {"name": True, "gate": True} | own["properties"]
        return {"if": {"properties": {"name": {"const": name}}, "required": ["name"]}, "then": own}


def schema_text(model: type[Settings]) -> str:
    schema = {"$schema": _AsWritten.schema_dialect} | model.model_json_schema(schema_generator=_AsWritten)
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    for file, settings in MODELS.items():
        Path(sys.argv[1], file).write_text(schema_text(settings), encoding="utf-8")
