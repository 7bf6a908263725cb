"""Draw the pictures of docs/methods/hierarchy.md."""

import numpy as np
from PIL import Image
from regions import output, save

import core
from core.samples import SAMPLES


def cuts(image, k):
    result = core.hierarchy(np.asarray(Image.fromarray(image).reduce(2)))
    return {
        "contours.png": output(result, "contours.png"),
        "level=0.03": output(result.recut(0.03), "overlay.png"),
        "no parameters": output(result, "overlay.png"),
        f"k={k}": output(result.recut(k=k), "overlay.png"),
    }


if __name__ == "__main__":
    save("hierarchy-cuts.jpg", cuts(SAMPLES["still_life"](), 4), 4)
    save("hierarchy-textures.jpg", cuts(SAMPLES["textures"](), 3), 4)
