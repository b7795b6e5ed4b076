"""What an S3 error means. Only its code is ever quoted: the texts of servers and of botocore can hold keys."""

from __future__ import annotations

import re

import aiohttp
from botocore import exceptions as boto
from botocore.parsers import ResponseParserError

from ....verifier.outcomes import Code, VerificationError
from ..urls import retry_after
from .faults import Fault, is_transient, no_answer, replaced

STORE_PREFIX = "PIXELFENCE_STORE_"

_TRANSIENT_CODES = {"RequestTimeout", "SlowDown", "IncompleteBody", "BadDigest", "OperationAborted", "NoSuchUpload"}
_TRANSIENT_CODES |= {"ConditionalRequestConflict"}  # two conditional writes at one moment
# These come with a 400. In answer to a HEAD, which has no body, the status is all that there is.
_DENIED_CODES = re.compile(r"400|.*Token.*|AuthorizationHeaderMalformed")
_NO_ANSWER = (boto.ConnectionError, boto.HTTPClientError, aiohttp.ClientError, ConnectionError, TimeoutError)
_BROKEN_ANSWER = (boto.IncompleteReadError, boto.FlexibleChecksumError, ResponseParserError)
_NO_CREDENTIALS = (
    boto.NoCredentialsError,
    boto.PartialCredentialsError,
    boto.CredentialRetrievalError,
    boto.ProfileNotFound,
    boto.SSOError,
    boto.TokenRetrievalError,
)


class EmptyRangeFault(Fault):
    """The object ends before the range begins. For the first range, that means it is empty."""


def diagnose(error: Exception, endpoint: str, bucket: str, *, for_store: bool) -> Exception:
    if isinstance(error, Fault | VerificationError):
        return error

    def settings(name: str) -> str:
        return f"{STORE_PREFIX}{name} or AWS_{name}" if for_store else f"AWS_{name}"

    if isinstance(error.__cause__, boto.ClientError):  # s3fs wraps it in an OSError
        return _refusal(error.__cause__, endpoint, bucket, settings("ENDPOINT_URL"), settings("ACCESS_KEY_ID"))
    if isinstance(error, _NO_CREDENTIALS):
        return Fault(
            Code.ACCESS_DENIED,
            f"needs credentials, and no usable ones were found ({type(error).__name__}). "
            f"Set {settings('ACCESS_KEY_ID')} with its secret key, or {settings('PROFILE')}.",
        )
    if isinstance(error, boto.SSLError):
        return Fault(
            Code.ENDPOINT_UNREACHABLE,
            f"cannot be reached: TLS failed with {endpoint}. Check http or https in {settings('ENDPOINT_URL')}, "
            "and name a private authority's certificate in AWS_CA_BUNDLE.",
        )
    if isinstance(error, _NO_ANSWER + _BROKEN_ANSWER):
        silent = isinstance(error, boto.ReadTimeoutError | boto.ConnectTimeoutError | TimeoutError)
        return no_answer(endpoint, silent, f"Check that it is up, and {settings('ENDPOINT_URL')}.")
    if isinstance(error, boto.ParamValidationError):
        return Fault(Code.MISSING_BUCKET, "has no valid bucket name. Write it as s3://BUCKET/KEY.")
    return Fault(
        Code.ENDPOINT_UNREACHABLE,
        f"cannot be requested ({type(error).__name__}). Check {settings('ENDPOINT_URL')}, which starts with https:// "
        "or http://, and the other S3 settings.",
    )


def _refusal(error: boto.ClientError, endpoint: str, bucket: str, endpoint_setting: str, key_setting: str) -> Fault:
    code = re.sub(r"\W", "", str(error.response.get("Error", {}).get("Code")))[:60]
    answer = error.response.get("ResponseMetadata", {})
    status = answer.get("HTTPStatusCode", 0)
    if code in {"NoSuchBucket", "InvalidBucketName"}:
        return Fault(
            Code.MISSING_BUCKET,
            f"is in the bucket `{bucket}`, which {endpoint} does not have. "
            f"Check its name and {endpoint_setting}, or create it.",
        )
    if is_transient(status) or code in _TRANSIENT_CODES:
        problem = f"cannot be reached: {endpoint} keeps answering {code}. Check the server, then run again."
        return Fault(Code.ENDPOINT_UNREACHABLE, problem, True, retry_after=retry_after(answer.get("HTTPHeaders", {})))
    if status == 404:
        return Fault(Code.MISSING_ARTIFACT, f"does not exist at {endpoint}. Check the key, or wait for its upload.")
    if status in {412, 416}:
        return replaced() if status == 412 else EmptyRangeFault(Code.ARTIFACT_CHANGED, replaced().problem)
    if status in {401, 403} or _DENIED_CODES.fullmatch(code):
        return Fault(
            Code.ACCESS_DENIED,
            f"is denied by {endpoint} ({code}). Check {key_setting} with its secret key, that no token has expired, "
            "and the bucket's policy.",
        )
    return Fault(Code.ENDPOINT_UNREACHABLE, f"was refused by {endpoint} ({code}). Check the server and the URL.")
