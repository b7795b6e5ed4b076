"""Serve the releases flow from this process, on a cron schedule."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

from prefect import serve
from prefect.client.schemas.objects import State
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.settings import PREFECT_API_URL
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from ..evidence.store.urls import redact
from ..flows.runtime.server import keep_server, prefect_api, standing_server
from ..flows.scheduling import evaluate_releases
from ..verifier.outcomes import Code, VerificationError
from .terminal import say


def _say_outcome(flow: object, flow_run: object, state: State) -> None:
    say(f"{state.timestamp:%Y-%m-%d %H:%M:%S %Z}  {state.name}  {state.message or ''}", err=True)


served_flow = evaluate_releases.with_options(
    on_completion=[_say_outcome], on_failure=[_say_outcome], on_crashed=[_say_outcome]
)


def deployment_of(suite: str, cron: str, timezone: str, parameters: dict[str, Any]) -> RunnerDeployment:
    for name, value in parameters.items():
        if name in {"suite", "store", "scheduler"} and value and redact(value) != value:
            raise VerificationError(
                Code.USAGE,
                f"{redact(value)} comes with a password or a signature, which Prefect would store with the schedule. "
                "Use a path, or an s3:// URL with credentials in the environment.",
            )
    try:
        schedule = CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"][:1] == ("timezone",):
            problem = f"`{timezone}` is no time zone. Give a name such as UTC or Europe/Paris."
        else:
            problem = f'`{cron}` is no cron expression. Give five fields in quotes, such as "0 2 * * *".'
        raise VerificationError(Code.USAGE, problem) from None
    deployment = RunnerDeployment.from_flow(
        served_flow,
        name=re.sub(r"[^\w-]+", "-", "-".join(filter(None, (suite, parameters["tier"])))),
        schedules=[schedule],
        paused=False,  # stopping pauses it, and Prefect would keep it so when it is served again
        parameters=parameters,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    deployment.entrypoint = f"{__name__}.served_flow"
    return deployment


@contextmanager
def scheduling_api() -> Iterator[str]:
    """A private server runs no schedules, so where there is no other, this keeps up what `pixelfence server` would."""
    with ExitStack() as stack:
        if not PREFECT_API_URL.value() and not standing_server():
            stack.enter_context(keep_server(0))
        stack.enter_context(prefect_api())
        yield redact(PREFECT_API_URL.value())


def serve_until_stopped(deployment: RunnerDeployment) -> None:
    """Each tick is a process of its own, and says one line. The Prefect UI has its log."""
    if not os.environ.get("PIXELFENCE_DEBUG"):
        logging.disable(logging.CRITICAL)
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    try:
        with redirect_stdout(sys.stderr):
            serve(deployment, print_starting_message=False)
    except Exception as error:
        if os.environ.get("PIXELFENCE_DEBUG"):
            raise
        raise VerificationError(
            Code.PREFECT_ERROR,
            f"the schedule is no longer served ({type(error).__name__}). "
            f"Check the Prefect API at {redact(PREFECT_API_URL.value())}, then repeat the command.",
        ) from None
