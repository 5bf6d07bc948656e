"""One HTTP exchange, with a deadline for all of it and a cap on its size."""

import asyncio
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus

import httpx

from sounding.domain.errors import InputError
from sounding.tools.web.limits import Limits

ROBOT = "Sounding"
_MEDIA = ("image/", "audio/", "video/", "font/")


class FetchError(Exception):
    """The message is the cause, worded to follow the address."""


class NoAnswerError(FetchError):
    """A time-out or a broken connection, which a later try may not meet."""


def request_headers(contact: str) -> dict[str, str]:
    """`contact` is the user's e-mail or web address, which Wikimedia asks of every client."""
    if not (contact.isascii() and contact.isprintable()):
        raise InputError("SOUNDING_CONTACT must be an e-mail or web address, in ASCII.")
    about = "; ".join(
        filter(None, [contact, "research agent; fetches pages on behalf of its user"])
    )
    return {"User-Agent": f"{ROBOT}/0.1 ({about})", "Accept": "*/*", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def status_line(self) -> str:
        phrases = {status.value: status.phrase for status in HTTPStatus}
        return f"HTTP {self.status} {phrases.get(self.status, '')}".strip()

    @property
    def location(self) -> str:
        moved = self.status in (301, 302, 303, 307, 308)
        return str(self.headers.get("location", "")) if moved else ""

    @property
    def retry_after(self) -> float:
        value = self.headers.get("retry-after", "").strip()
        if value.isdecimal():
            return float(value)
        moment = parsedate_tz(value)
        return max(mktime_tz(moment) - time.time(), 0.0) if moment and moment[0] < 9999 else 0.0


async def exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, limits: Limits
) -> Reply:
    """Follows no redirect and keeps no cookie."""
    try:
        async with asyncio.timeout(limits.seconds):
            response = await _send(transport, request)
            try:
                body = await _body(response, limits.size)
            finally:
                await response.aclose()
    except TimeoutError:
        raise NoAnswerError(f"it did not answer in full within {limits.seconds:g} s") from None
    except zlib.error:
        raise FetchError("its compressed body is damaged") from None
    except (httpx.HTTPError, OSError) as error:
        broke = "cannot connect" if isinstance(error, httpx.ConnectError) else "the transfer failed"
        raise NoAnswerError(f"{broke} ({str(error) or type(error).__name__})") from None
    return Reply(response.status_code, response.headers, body)


async def _send(transport: httpx.AsyncBaseTransport, request: httpx.Request) -> httpx.Response:
    """A server may close a pooled connection just as it is taken up again."""
    with suppress(httpx.RemoteProtocolError, httpx.ReadError):
        return await transport.handle_async_request(request)
    return await transport.handle_async_request(request)


async def _body(response: httpx.Response, cap: int) -> bytes:
    """httpx would inflate each chunk whole, so a bomb is unpacked here, up to the cap."""
    too_large = FetchError(f"it is larger than {cap / 1e6:g} MB")
    media_type = response.headers.get("content-type", "").partition(";")[0].lower()
    if response.is_success and media_type.startswith(_MEDIA):
        raise FetchError(f"it is {media_type}, not a document")
    if int(response.headers.get("content-length", "0").partition(",")[0]) > cap:
        raise too_large
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body, received = bytearray(), 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body += inflater.decompress(chunk, cap + 1 - len(body)) if packed else chunk
        if max(received, len(body)) > cap:
            raise too_large
    if packed and received and not inflater.eof:
        raise zlib.error
    return bytes(body)
