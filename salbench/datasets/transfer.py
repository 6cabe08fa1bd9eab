"""Getting one file from a host that drops connections."""

from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests
import tenacity
import urllib3

from salbench.errors import InputError

TIMEOUTS = (30, 60)  # seconds to connect and shake hands, and between two pieces of data
FRUITLESS_ATTEMPTS = 3  # in a row; an attempt that gets further starts the count again
PAUSE = 1.0  # seconds, for each of them so far
MAX_BYTES = 20 * 10**9
_FAILURES = (requests.RequestException, urllib3.exceptions.HTTPError)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

# Called with the bytes received, the bytes expected and the file's name.
Progress = Callable[[int, int, str], None]


def transfer(url: str, file: Path, progress: Progress) -> None:
    """Write the address's content to `file`, or raise an InputError with the bare cause."""
    attempts = _Attempts(url, file, progress)
    try:
        tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=lambda _: attempts.fruitless >= FRUITLESS_ATTEMPTS,
            wait=lambda _: PAUSE * attempts.fruitless,
            reraise=True,
        )(attempts.resume)
    except _FAILURES as error:
        raise InputError(_cause(error)) from None


class _Attempts:
    """The state of one download, across the attempts that it takes."""

    def __init__(self, url: str, file: Path, progress: Progress) -> None:
        self.url, self.file, self.progress = url, file, progress
        self.received = self.furthest = self.fruitless = 0
        self.version: str | None = None

    def resume(self) -> None:
        """Make one more attempt, from the byte at which the last one stopped."""
        self.fruitless += 1
        headers = {"Accept-Encoding": "identity"}
        if self.received:
            headers["Range"] = f"bytes={self.received}-"
            headers |= {"If-Range": self.version} if self.version else {}
        with requests.get(self.url, headers=headers, stream=True, timeout=TIMEOUTS) as response:
            response.raise_for_status()
            if response.status_code != HTTPStatus.PARTIAL_CONTENT:  # the host starts again
                self.received = 0
                self.version = response.headers.get("Last-Modified")
            length = response.raw.length_remaining
            total = self.received + length if length else 0
            with self.file.open("ab" if self.received else "wb") as file:
                # `read1` hands over what has arrived, which `read` would lose with the connection.
                while piece := response.raw.read1(1 << 18):
                    self.received += file.write(piece)
                    if max(self.received, total) > MAX_BYTES:
                        raise InputError(f"it is over {MAX_BYTES // 10**9} GB")
                    if self.received > self.furthest:
                        self.furthest, self.fruitless = self.received, 0
                    self.progress(self.received, total, self.file.name)


def _may_pass(error: BaseException) -> bool:
    """Return whether an error may be temporary, so that another attempt is worth making."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in _BUSY
    return isinstance(error, _FAILURES) and not _is_bad_certificate(error)


def _is_bad_certificate(error: BaseException) -> bool:
    return "CERTIFICATE_VERIFY_FAILED" in str(error)


def _cause(error: Exception) -> str:
    """Say in a few words why a download failed."""
    if _is_bad_certificate(error):
        reason = str(error).partition("verify failed: ")[2].partition(" (_ssl")[0]
        return f"the host's certificate is not valid: {reason}"
    if isinstance(error, requests.HTTPError):
        return str(error).partition(" for url")[0]
    if isinstance(error, requests.exceptions.SSLError):
        return "the TLS handshake failed"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no answer from the host"
    return "the transfer kept breaking off"
