"""Draw the pictures of docs/outputs.md and docs/methods/regions.md."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import core
from app.files.outputs import Subject, outputs_of
from core.samples import SAMPLES
from core.scale import enlarge_values

IMAGES = Path(__file__).parents[1] / "images"
WIDTH, CAPTION, GAP = 270, 24, 6


def output(result, name):
    file = outputs_of(type(result))[name].render(Subject("figure", result, {}, ""))
    return Image.open(io.BytesIO(file)).convert("RGB")


def save(name, tiles, columns):
    first = next(iter(tiles.values()))
    height = WIDTH * first.height // first.width
    across, down = WIDTH + GAP, height + CAPTION
    sheet = Image.new("RGB", (columns * across - GAP, -(-len(tiles) // columns) * down), "white")
    for index, (caption, tile) in enumerate(tiles.items()):
        left, top = index % columns * across, index // columns * down
        sheet.paste(tile.resize((WIDTH, height), Image.Resampling.BOX), (left, top))
        font = ImageFont.load_default(13)
        ImageDraw.Draw(sheet).text((left, top + height + 3), caption, "black", font)
    sheet.save(IMAGES / name, quality=88, subsampling=0)


def outputs():
    scene = np.asarray(Image.fromarray(SAMPLES["still_life"]()).reduce(3))
    edges, regions = core.canny(scene), core.hierarchy(scene, k=9)
    of_edges = ["image.png", "edges.png", "magnitude.png", "direction.png"]
    of_regions = ["segments.png", "overlay.png", "mean.png", "boundaries.png"]
    tiles = {name: output(edges, name) for name in of_edges}
    save("outputs.jpg", tiles | {name: output(regions, name) for name in of_regions}, 4)


def steps():
    nuclei = SAMPLES["nuclei"]()[:WIDTH, :WIDTH]
    tiles = {"image": output(core.mixture(nuclei, k=2), "image.png")}
    for caption, asked in {
        "background=darkest": {},
        "and connected=true": {"connected": True},
        "and split=10": {"split": 10},
    }.items():
        result = core.mixture(nuclei, k=2, background="darkest", **asked)
        tiles[caption] = output(result, "segments.png")
    save("region-steps.jpg", tiles, 4)


def enlarging():
    shapes = np.asarray(Image.fromarray(SAMPLES["shapes"]()).reduce(2))
    result = core.mixture(shapes, k=6, max_nodes=1200)
    cells = result.solved_posteriors.argmax(axis=0).astype(np.float32)
    colors = np.asarray(output(result, "segments.png"))
    palette = np.array([colors[result.labels == label][0] for label in range(1, 7)])
    blocks = palette[enlarge_values(cells, result.image).astype(int)]
    tiles = {
        "image, 320 by 240": Image.fromarray(shapes),
        "solved at 40 by 30": Image.fromarray(blocks),
        "brought back": Image.fromarray(colors),
    }
    save("region-enlarging.jpg", tiles, 3)


if __name__ == "__main__":
    outputs()
    steps()
    enlarging()
