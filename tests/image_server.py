"""An `images/edits` endpoint on loopback that gives scripted answers."""

import base64
import json
import threading
import time
from contextlib import contextmanager
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from pixelfence.verifier.media import encode_png

KEY = "sk-made-up-for-tests-0123"


@contextmanager
def image_server(answers):
    """Each answer is an image, or a status with its headers and body."""
    answers, requests = iter(answers), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            form = BytesParser(policy=HTTP).parsebytes(
                f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body
            )
            fields = {
                part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
                for part in form.iter_parts()
            }
            authorization = self.headers["Authorization"]
            seen = {"path": self.path, "headers": self.headers, "authorization": authorization, "fields": fields}
            requests.append(SimpleNamespace(**seen, at=time.time()))
            answer = next(answers)
            if not isinstance(answer, tuple):
                image = base64.b64encode(encode_png(answer)).decode()
                answer = 200, {}, {"created": 1, "data": [{"b64_json": image}], "echo": authorization}
            status, headers, content = answer
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests)
        finally:
            server.shutdown()
