"""The rival of the `http` suite: the service that one would write with FastAPI and OpenCV."""

from typing import Annotated

import cv2
import numpy as np
from fastapi import FastAPI, Form, HTTPException, Response, UploadFile

SOBEL_SCALE = 8 * 255  # OpenCV's thresholds over edgecut's

app = FastAPI()
Number = Annotated[float, Form()]


@app.post("/v1/edges/canny")
def canny(image: UploadFile, sigma: Number, low: Number, high: Number) -> Response:
    gray = cv2.imdecode(np.frombuffer(image.file.read(), np.uint8), cv2.IMREAD_GRAYSCALE)
    if gray is None:
        raise HTTPException(415, "Not an image.")
    blurred = cv2.GaussianBlur(gray, (0, 0), sigma)
    edges = cv2.Canny(blurred, low * SOBEL_SCALE, high * SOBEL_SCALE, L2gradient=True)
    _, png = cv2.imencode(".png", edges)
    return Response(png.tobytes(), media_type="image/png")
