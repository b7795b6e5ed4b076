"""Run a command for as long as standard input stays open, then end it and remove a folder.

Started as `python server_guard.py FOLDER COMMAND...`. The pipe closes however the parent ends, SIGKILL included.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_GRACE_SECONDS = 10  # for a server whose database is kept


def main(folder: str, *command: str) -> int:
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    done = threading.Event()
    for wait in (lambda: os.read(0, 1), server.wait):
        threading.Thread(target=lambda wait=wait: (wait(), done.set()), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: done.set())
    done.wait()
    if not folder:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL) if hasattr(os, "killpg") else server.kill()
    code = server.wait()
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
