"""Keep one case's fault from stopping the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...evidence.store.folders import StoreError
from ...evidence.store.urls import redact
from ...verifier.outcomes import Code, Finding, VerificationError


@contextmanager
def caught(keep: Callable[[Finding], object]) -> Iterator[None]:
    """Turn anything but a failure of the store into an error finding."""
    try:
        yield
    except StoreError:
        raise
    except VerificationError as error:
        keep(error.finding)
    except MemoryError:
        keep(Finding(code=Code.LIMIT_EXCEEDED, message="out of memory. Use a larger machine, or fewer --workers."))
    except Exception as error:
        message = f"{type(error).__name__}: {redact(str(error))}. This is a fault in pixelfence; please report it."
        keep(Finding(code=Code.INTERNAL_ERROR, message=message))
