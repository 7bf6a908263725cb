"""Images and requests that tests of the service share."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from tests.servers import eventually

ASYNC = {"Prefer": "respond-async"}
SLOW = "/v1/segments/meanshift"


def encoded(pixels, kind="PNG"):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind)
    return buffer.getvalue()


def decoded(response):
    assert response.status_code == 200, response.text
    return np.asarray(Image.open(io.BytesIO(response.content)))


def blocks(seed=0, height=48, width=64):
    """Three noisy coloured blocks."""
    pixels = np.full((height, width, 3), (30, 60, 140.0))
    pixels[height // 4 :, : width // 2] = 220, 60, 40
    pixels[: height // 2, width * 2 // 3 :] = 240, 230, 120
    pixels += np.random.default_rng(seed).normal(0, 4, pixels.shape)
    return pixels.clip(0, 255).astype(np.uint8)


def noise(side, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)


def png_claiming(width, height):
    """A PNG whose header claims a size that its few bytes do not hold."""
    small = encoded(np.zeros((1, 1), np.uint8))
    header = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


IMAGE = encoded(blocks())
# The exact mean shift procedure, on images that keep it busy for about a second, and for minutes.
EXACT = {"shortcuts": "none", "kernel": "gaussian", "range_bandwidth": 0.3}
BRIEF = {"image": encoded(noise(200)), **EXACT, "spatial_bandwidth": 7}
ENDLESS = {"image": encoded(noise(500)), **EXACT, "spatial_bandwidth": 40}


def post(client, path=SLOW, image=IMAGE, mask=None, headers=None, timeout=120, **fields):
    files = {"image": image} | ({} if mask is None else {"mask": mask})
    return client.post(path, files=files, data=fields, headers=headers, timeout=timeout)


def submit(client, path=SLOW, headers=None, **fields):
    """Start a job, and return its URL."""
    response = post(client, path, headers=ASYNC | (headers or {}), **fields)
    assert response.status_code == 202, response.text
    return response.headers["location"]


def ended(client, url, **headers):
    job = client.get(url, headers={"Prefer": "wait=50", **headers}).json()
    assert job["finished_at"], job
    return job


def computing(client, url):
    """Wait until a child is at work on the job."""
    return eventually(
        lambda: (
            (job := client.get(url).json())["status"] == "running"
            and job["stage"] != "starting"
            and job
        )
    )


def problem(response, status, code=None):
    """Check that a response is a well-formed problem, and return its body."""
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["detail"]
    assert code in (None, body["code"])
    assert ("retry-after" in response.headers) == (status in (429, 503))
    return body


def fields_named(body):
    return [error["field"] for error in body["errors"]]


def stored(server):
    return list((server.data / "jobs").iterdir())
