"""Serve Prefect's API alone, for one command. Started as `python private_server.py HOST PORT LIFESPAN`.

`prefect server start` does the same after importing its own command line, with the collector running throughout.
"""

import gc
import sys
from typing import Any

_CALLED = {"/flows", "/flow_runs", "/logs", "/artifacts", "/csrf-token", "/events", "/admin"}


def main(host: str, port: str, lifespan: Any) -> None:
    gc.disable()  # the imports make millions of objects and no garbage
    import uvicorn
    from prefect.server.api import server

    # FastAPI prepares each router when a request first reaches it, so those that a flow calls go first.
    server.API_ROUTERS = tuple(sorted(server.API_ROUTERS, key=lambda router: router.prefix not in _CALLED))
    app = server.create_app(webserver_only=True)
    gc.freeze()
    gc.enable()
    uvicorn.run(app, host=host, port=int(port), log_level="warning", lifespan=lifespan)


if __name__ == "__main__":
    main(*sys.argv[1:])
