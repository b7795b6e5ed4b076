import os
import threading

import pytest

from pixelfence.verifier import Code
from pixelfence.verifier.inputs import files
from pixelfence.verifier.inputs.files import decode_text, read_file
from tests.pictures import refusal

WORDS = {
    "cp1252": ["crème", "café", "José", "€5", "Müller", "ação", "päivää", "Größe", "façade"],
    "cp1251": ["Привет", "чашка", "Москва", "вывеска"],
}
FILES = ["{}", "id: {}\n", "case,status\n{},ok\n", "1,a,2\n" * 20_000 + "3;{};4\n"]


@pytest.mark.parametrize(("page", "word"), [(page, word) for page, words in WORDS.items() for word in words])
def test_one_word_is_read_right_in_a_short_file_and_a_long_one(page, word):
    for text in (file.format(word) for file in FILES):
        for data in (*map(text.encode, (page, "utf-8", "utf-8-sig", "utf-16")), f"\ufeff{text}".encode("utf-16-be")):
            assert decode_text(data, "a.csv", Code.INVALID_TARGETS) == text


def test_what_is_not_text_is_refused():
    assert "a.csv is not text" in refusal(decode_text, b"PK\3\4\0\0\x81", "a.csv", Code.INVALID_TARGETS).message


def test_a_named_pipe_is_read_if_something_writes_to_it_and_refused_if_not(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b"picture"], daemon=True).start()
    assert read_file(pipe, limit=100) == b"picture"
    monkeypatch.setattr(files, "_WRITER_SECONDS", 0)
    assert "nothing writes to" in refusal(lambda: read_file(pipe, limit=100)).message
