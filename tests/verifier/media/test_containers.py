"""Seeded property tests on whole, cut and mutated files."""

import io
import zlib
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from pixelfence.verifier import VerificationError, check_coverage
from pixelfence.verifier.media import read_header
from pixelfence.verifier.media.containers import PNG_SIGNATURE, iso_boxes, png_chunks
from tests.footage import texture


def contents(rng):
    return [(bytes(rng.integers(97, 123, 4, np.uint8)), rng.bytes(rng.integers(30))) for _ in range(rng.integers(1, 7))]


def png(pieces, rng):
    chunks = (len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in pieces)
    return PNG_SIGNATURE + b"".join(chunks)


def iso(pieces, rng):
    return b"".join(
        (len(body) + 8).to_bytes(4) + kind + body
        if rng.integers(3)
        else b"\0\0\0\1" + kind + (len(body) + 16).to_bytes(8) + body
        for kind, body in pieces
    )


def mutated(data, rng, within=None):
    changed = bytearray(data)
    for at in rng.integers(within or len(data), size=rng.integers(1, 4)):
        changed[at] = rng.choice([0, 1, 255, rng.integers(256)])
    return bytes(changed)


FORMATS = pytest.mark.parametrize(
    ("write", "walk"), [(png, png_chunks), (iso, lambda data: iso_boxes(data, 0, len(data)))], ids=["PNG", "ISO"]
)


@FORMATS
def test_a_whole_file_gives_what_was_written_and_a_cut_one_the_start_of_that(write, walk):
    for rng in map(np.random.default_rng, range(30)):
        data = write(pieces := contents(rng), rng)
        whole = list(walk(data))
        assert [(kind, data[start:end]) for kind, start, end in whole] == pieces
        for length in range(len(data)):
            found = list(walk(data[:length]))
            assert found == whole[: len(found)]
            assert len(found) >= sum(piece.end <= length for piece in whole)


@FORMATS
def test_a_mutated_file_gives_pieces_in_order_and_only_the_last_may_be_cut(write, walk):
    for rng in map(np.random.default_rng, range(500)):
        data = mutated(write(contents(rng), rng), rng)
        found = list(walk(data))
        assert all(8 <= start <= min(end, len(data)) for _, start, end in found)
        assert all(before.end + 8 <= after.start for before, after in pairwise(found))


def test_a_box_may_run_to_the_end_and_one_that_is_cut_says_how_long_it_was():
    assert list(iso_boxes(b"\0\0\0\0mdat123", 0, 11)) == [(b"mdat", 8, 11)]
    assert list(iso_boxes(b"\0\0\0\x20mdat123", 0, 11, cut=True)) == [(b"mdat", 8, 32)]


@pytest.mark.parametrize("format", ["PNG", "AVIF"])
def test_a_damaged_picture_is_judged_at_its_stated_size_or_refused(format):
    Image.fromarray(picture := texture(1, 32, 32)).save(file := io.BytesIO(), format, quality=100)
    data, judged = file.getvalue(), 0
    for rng in map(np.random.default_rng, range(150)):
        damaged = (
            mutated(data, rng, within=400 if format == "AVIF" else None)
            if rng.integers(4)
            else data[: rng.integers(len(data))]
        )
        with suppress(VerificationError):
            size, result = read_header(damaged, "a picture").size, check_coverage(picture, damaged)
            assert size == (result.width, result.height)
            judged += 1
    assert judged or format == "PNG"  # whose checksums refuse nearly all
