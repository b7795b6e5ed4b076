import threading

import pytest

from pixelfence.evidence.suites.editor_settings import GenerateSettings
from pixelfence.flows.editors import EDITORS, EditorCall, Setup
from tests.image_server import KEY
from tests.pipelines import mask, save, source


@pytest.fixture
def call(tmp_path):
    (tmp_path / "out").mkdir()
    save(tmp_path / "source.png", source())
    save(tmp_path / "mask.png", mask())
    files = (tmp_path / "source.png", tmp_path / "mask.png", tmp_path / "out", None)
    return EditorCall(*files, "no cup", {}, None, "cup", "v1", "r1", 1, ("service", "export"), {"OPENAI_API_KEY": KEY})


@pytest.fixture
def editor(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def make(code="", timeout=60, **entry):
        (tmp_path / "edit.py").write_text(code)
        settings = GenerateSettings(editor=entry, timeout=timeout)
        return EDITORS[settings.editor.adapter](Setup(settings.editor, settings, tmp_path, threading.Event()))

    return make
