"""Scenes of things that are plain colours, and a chat endpoint that knows the things by them."""

import base64
import io
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from tests.pipelines import save

COLORS = {"teapot": (250, 10, 10), "vase": (10, 10, 250), "hand": (250, 10, 250), "book": (10, 250, 10)}
COLORS |= {"red car": (200, 0, 60), "blue car": (0, 60, 200)}
LEFT, MIDDLE, RIGHT, CORNER = (40, 60, 100, 120), (100, 60, 160, 120), (220, 60, 280, 120), (250, 180, 300, 230)


def table(**things):
    """320x240, with each thing in its box."""
    grain = np.random.default_rng(0).integers(100, 170, (30, 40, 1), dtype=np.uint8).repeat(3, axis=2)
    image = np.array(Image.fromarray(grain).resize((320, 240), Image.Resampling.BICUBIC))
    for name, (left, top, right, bottom) in things.items():
        image[top:bottom, left:right] = COLORS[name.replace("_", " ")]
    return image


def truthful(pixels, question):
    there = [name for name, color in COLORS.items() if (np.abs(pixels - color).max(axis=-1) < 12).mean() > 0.03]
    if asked := re.match(r"(?:Is there an?|Are there) (.+) in this image", question):
        return "Yes." if any(name.endswith(asked[1]) for name in (*there, "table")) else "No."
    return there[0] if there else "Table."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        picture, text = body["messages"][0]["content"]
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2]))), int)
        self.server.calls.append({"path": self.path, "key": self.headers["Authorization"], "question": text["text"]})
        said = self.server.answer(pixels, text["text"])
        status, reply = (200, {"choices": [{"message": {"content": said}}]}) if isinstance(said, str) else said
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def endpoint(answer=truthful):
    """`answer` gives words, or a status and a body. The server has the `judge` to name, and the `calls` it got."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.calls = answer, []
        server.judge = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "colors"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def save_outputs(folder):
    """A teapot and a book, and three answers to "remove the teapot"."""
    save(folder / "source.png", table(teapot=LEFT, book=CORNER))
    save(folder / "careful.png", table(book=CORNER))
    save(folder / "sloppy.png", table())
    save(folder / "idle.png", table(teapot=LEFT, book=CORNER))
