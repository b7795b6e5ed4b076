"""Let in only the person who started the server."""

from __future__ import annotations

import re
import secrets

from fastapi import Request, Response
from fastapi.responses import JSONResponse

# With any port, since an SSH tunnel may arrive at another. Any other name may be a site that points its DNS at us.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
HEADERS = {
    "Cache-Control": "no-store",  # a purge must not leave pixels in a browser's cache
    "Content-Security-Policy": "frame-ancestors 'none'",  # the rest of the policy is in the page
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def problem(status: int, message: str) -> Response:
    return JSONResponse({"message": message.encode(errors="backslashreplace").decode()}, status)


def refusal(request: Request, token: str) -> Response | None:
    """The token is never a cookie, which a browser would send to every other server on this machine."""
    host = request.headers.get("host", "")
    if not _OUR_HOST.fullmatch(host):
        return problem(403, "This server answers only as 127.0.0.1 or localhost.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return problem(403, "This server answers only its own page.")
    given = request.headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get("token", "")
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return problem(401, "Open the whole address that `pixelfence ui` printed. Its token is new at each start.")
    return None
