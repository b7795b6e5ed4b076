"""Serve Prefect's API alone, for one command. Started as `python private_server.py HOST PORT LIFESPAN`.

`prefect server start` does the same after importing its own command line, with the collector running throughout.
"""

import gc
import sys
from typing import Any


def main(host: str, port: str, lifespan: Any) -> None:
    gc.disable()  # the imports make millions of objects and no garbage
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(webserver_only=True)
    gc.freeze()
    gc.enable()
    uvicorn.run(app, host=host, port=int(port), log_level="warning", lifespan=lifespan)


if __name__ == "__main__":
    main(*sys.argv[1:])
