"""The review app on a port of its own, for the tests, the benchmark and the screenshot."""

import threading
from contextlib import contextmanager

import httpx

from pixelfence.cli.commands.ui import evaluate, judge
from pixelfence.evidence.store.store import Store
from pixelfence.reports.ui.app import review_app
from pixelfence.reports.ui.open_store import OpenStore
from pixelfence.reports.ui.server import address_of, listen, server_of

TOKEN = "a-token"


class Served:
    def __init__(self, app, url, http):
        self.app, self.url, self.http = app, url, http

    def get(self, path, **query):
        return self.http.get(f"/api/{path}", params=query).json()

    def post(self, path, body, **query):
        return self.http.post(f"/api/{path}", params=query, json=body).json()


@contextmanager
def serving(store, **options):
    app = review_app(OpenStore(Store.existing(str(store)), **options), TOKEN, judge, evaluate)
    server = server_of(app)
    with listen(0) as listener:
        url = address_of(listener, TOKEN)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        settings = {
            "headers": {"authorization": f"Bearer {TOKEN}"},
            "trust_env": False,
            "verify": False,
            "timeout": 300,
        }
        try:
            with httpx.Client(base_url=url.partition("?")[0], **settings) as http:
                yield Served(app, url, http)
        finally:
            server.should_exit = True
            thread.join()
