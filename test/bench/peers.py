"""Rendering beside Mesa's llvmpipe, and SIFT beside OpenCV's, each on one thread."""

import ctypes
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from collection import BUILD, Model
from measure import print_heading, print_row
from numpy.typing import NDArray

MODELS = 100
POINTS = 1200

# For each of our levels: half a spatial bin in image pixels, and OpenCV's octave and layer with the
# nearest blur.
LEVELS = [(4, 0, 1), (6, 0, 3), (8, 1, 1), (12, 1, 3)]


def timed(function: Callable[..., Any], *arguments: Any) -> float:
    """The better of two runs, in milliseconds."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        function(*arguments)
        times.append((time.perf_counter() - start) * 1000)
    return min(times)


def compare_sift(library: ctypes.CDLL, view: int) -> tuple[float, float, NDArray[Any]]:
    """Our time, OpenCV's, and the cosine between each pair of descriptors."""
    import cv2

    image = np.zeros((256, 256), np.float32)
    library.peers_portrait(view, image.ctypes)
    inside = np.argwhere(image > 0)[:, ::-1]
    # OpenCV rounds a point to a pixel of its octave.
    pixels = inside[np.random.default_rng(view).integers(len(inside), size=POINTS)] // 2 * 2
    spots = np.ascontiguousarray(pixels + 0.5, np.float32)
    ours, angles = np.zeros((POINTS, 128), np.uint8), np.zeros(POINTS, np.uint8)
    each = POINTS // len(LEVELS)
    our_ms = timed(library.peers_sift, image.ctypes, spots.ctypes, each, ours.ctypes, angles.ctypes)

    points = []
    for i, ((x, y), angle) in enumerate(zip(pixels.tolist(), angles.tolist(), strict=True)):
        cell, octave, layer = LEVELS[i // each]
        points.append(cv2.KeyPoint(x, y, cell * 4 / 3, angle * 360 / 256, 0, octave | layer << 8))
    cv2.setNumThreads(1)
    sift, grey = cv2.SIFT_create(), np.rint(image * 127).astype(np.uint8)
    # It is timed on a half-size image, as our first octave is, which takes it far less time.
    halved = [
        cv2.KeyPoint(p.pt[0] / 2, p.pt[1] / 2, p.size / 2, p.angle, 0, p.octave) for p in points
    ]
    their_ms = timed(sift.compute, cv2.resize(grey, (128, 128)), halved)

    # OpenCV's orientation bins turn the other way.
    theirs = sift.compute(grey, points)[1].reshape(-1, 16, 8)[:, :, -np.arange(8)].reshape(-1, 128)
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return our_ms, their_ms, (ours * theirs).sum(axis=1) / lengths.clip(min=1)


def report(models: list[Model]) -> None:
    os.environ["LP_NUM_THREADS"] = "0"
    library = ctypes.CDLL(str(BUILD / "peers.so"))
    library.peers_load.restype = ctypes.c_bool
    images = np.zeros((2, 42, 256, 256), np.float32)
    times, cosines, unequal = [], [], []
    for number, model in enumerate(models[:: max(1, len(models) // MODELS)]):
        mesh = model.path.read_bytes()
        if not library.peers_load(mesh + bytes(16), ctypes.c_size_t(len(mesh))):
            continue
        ours = timed(library.peers_render, images[0].ctypes)
        theirs = timed(library.peers_render_with_mesa, images[1].ctypes)
        unequal.append((abs(images[0] - images[1]) > 1e-3).mean())
        our_sift, their_sift, agreement = compare_sift(library, number % 42)
        times.append([ours, theirs, our_sift, their_sift])
        cosines.append(agreement)

    print_heading(f"Peers, mean of {len(times)} models", "our ms", "their ms", "speed-up")
    titles = ["42 depth images, beside Mesa", f"SIFT at {POINTS} points, beside OpenCV"]
    for title, (ours, theirs) in zip(titles, np.mean(times, axis=0).reshape(2, 2), strict=True):
        print_row([title, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"])
    low, middle = np.quantile(cosines, [0.05, 0.5])
    print(f"Pixels that differ from Mesa's by over 0.001: {np.mean(unequal):.3%}")
    print(f"Cosine with OpenCV's descriptors: median {middle:.3f}, 5th percentile {low:.3f}")
