"""Adapters that call the system under test. None of this imports Prefect."""

from __future__ import annotations

from .command import CommandEditor
from .openai_images import OpenAIEditor
from .protocol import Editor, EditorCall, Setup
from .python_function import PythonEditor

__all__ = ["EDITORS", "Editor", "EditorCall", "Setup"]

EDITORS: dict[str, type[Editor]] = {"python": PythonEditor, "command": CommandEditor, "openai": OpenAIEditor}
"""By the key that chooses each in a suite."""
