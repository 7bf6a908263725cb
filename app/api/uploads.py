"""Reading a multipart request, counting its bytes as they arrive."""

import asyncio
import re
from collections import defaultdict
from typing import Any

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from app.capacity import Budget
from app.errors import Problem
from app.pipeline import Order

FILES = ("image", "mask")
MOST_PARTS = 512
LONGEST_VALUE = 1000
FRAMING_BYTES = 2**16  # allowed beyond the files, for fields and boundaries
STALL_SECONDS = 60
HOW = "Send multipart/form-data with the file in `image`, as `curl -F image=@photo.jpg` does."


class _Form:
    """Collects the parts as the parser finds them."""

    def __init__(self) -> None:
        self.fields: dict[str, list[str]] = defaultdict(list)
        self.files: dict[str, tuple[str, bytes]] = {}
        self.parts = 0
        self.complete = False

    def on_field(self, field: Any) -> None:
        self._add(field.field_name, b"", field.value or b"")

    def on_file(self, file: Any) -> None:
        self._add(file.field_name, file.file_name or b"", file.file_object.getvalue())

    def on_end(self) -> None:
        self.complete = True

    def _add(self, raw_name: bytes, raw_file_name: bytes, content: bytes) -> None:
        name, file_name = (text.decode(errors="replace") for text in (raw_name, raw_file_name))
        self.parts += 1
        if self.parts > MOST_PARTS:
            raise Problem(422, "invalid_form", f"The form has more than {MOST_PARTS} fields.")
        if name not in FILES:
            if len(content) > LONGEST_VALUE:
                detail = (
                    f"`{name:.60}` is too long for a parameter. Files go in `image` and `mask`."
                )
                raise Problem(422, "invalid_parameter", detail, name[:60])
            self.fields[name].append(content.decode(errors="replace"))
        elif content or file_name:
            if name in self.files:
                raise Problem(422, "invalid_form", f"Send one `{name}` in each request.", name)
            if not file_name and re.fullmatch(rb"[ -~]+", content):
                raise Problem(422, "missing_file", f"`{name}` is text, not a file. {HOW}", name)
            self.files[name] = file_name, content


async def read_order(request: Request, method: str, limit: int, transfers: Budget) -> Order:
    """Read the body into memory, which counts against `transfers` until the request ends."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise Problem(422, "missing_file", f"The request holds no form. {HOW}", "image")
    limit = min(limit, transfers.total - FRAMING_BYTES)
    if int(request.headers.get("content-length", 0)) > limit + FRAMING_BYTES:
        raise _too_large(limit)

    form, received = _Form(), 0
    request.state.held.callback(lambda: transfers.spend(-received))
    try:
        parser = FormParser(
            "multipart/form-data",
            form.on_field,
            form.on_file,
            form.on_end,
            options[b"boundary"],
            config={"MAX_MEMORY_FILE_SIZE": limit + FRAMING_BYTES},
        )
        async with asyncio.timeout(STALL_SECONDS) as stall:
            async for chunk in request.stream():
                stall.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
                if received + len(chunk) > limit + FRAMING_BYTES:
                    raise _too_large(limit)
                if len(chunk) > transfers.free:
                    raise transfers.exhausted()
                transfers.spend(len(chunk))
                received += len(chunk)
                parser.write(chunk)
    except FormParserError as error:
        raise Problem(422, "invalid_form", f"The form is malformed. {HOW}") from error
    except TimeoutError:
        detail = f"Nothing arrived for {STALL_SECONDS} s. Send the request again."
        raise Problem(408, "upload_stalled", detail, headers={"Connection": "close"}) from None
    return _as_order(form, method, limit)


def _as_order(form: _Form, method: str, limit: int) -> Order:
    if not form.complete:
        raise Problem(422, "invalid_form", "The form is cut short. Send it again.")
    if "image" not in form.files:
        raise Problem(422, "missing_file", f"There is no `image`. {HOW}", "image")
    if sum(len(content) for _, content in form.files.values()) > limit:
        raise _too_large(limit)
    # The parser refers to itself, so it lingers; taking the files lets them go with the request.
    (file_name, image), (_, mask) = (form.files.pop(name, ("", None)) for name in FILES)
    assert image is not None
    last_part = re.split(r"[/\\]", file_name)[-1][-255:]
    return Order(method, image, dict(form.fields), mask, last_part or "image")


def _too_large(limit: int) -> Problem:
    detail = (
        f"The upload is over the limit of {limit:,} bytes (EDGECUT_MAX_UPLOAD_BYTES, within the "
        "server's memory). Send a smaller or more compressed file."
    )
    return Problem(413, "upload_too_large", detail, "image")
