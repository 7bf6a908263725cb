"""The script that `edgecut run canny` replaces: python opencv_batch.py IN OUT SIGMA LOW HIGH."""

import multiprocessing
import sys
from pathlib import Path

import cv2

PROCESSES = 2
GRADIENT_SCALE = 2040  # OpenCV's thresholds, per edgecut's


def find_edges(path: Path) -> None:
    sigma, low, high = map(float, sys.argv[3:])
    gray = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if sigma:
        gray = cv2.GaussianBlur(gray, (0, 0), sigma)
    edges = cv2.Canny(gray, low * GRADIENT_SCALE, high * GRADIENT_SCALE, L2gradient=True)
    cv2.imwrite(str(Path(sys.argv[2], f"{path.name}.edges.png")), edges)


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(exist_ok=True)
    with multiprocessing.Pool(PROCESSES, cv2.setNumThreads, (1,)) as pool:
        pool.map(find_edges, sorted(Path(sys.argv[1]).iterdir()), chunksize=4)
