"""Solids whose answers are known, as (vertices, faces)."""

import numpy as np
from scipy.spatial.transform import Rotation
from support import off_file

TURN = Rotation.from_rotvec([0.4, -1.1, 0.7]).as_matrix()


def prism(outline, height):
    n = len(outline)
    vertices = np.array([(x, y, z) for z in (0, height) for x, y in outline], float)
    sides = [[i, (i + 1) % n, (i + 1) % n + n, i + n] for i in range(n)]
    return vertices, [list(range(n))[::-1], list(range(n, 2 * n)), *sides]


def box(x, y, z):
    return prism([(0, 0), (x, 0), (x, y), (0, y)], z)


def cylinder(sides, radius=1, height=3):
    angles = np.arange(sides) * 2 * np.pi / sides
    return prism(radius * np.stack([np.cos(angles), np.sin(angles)], 1), height)


def wedge():
    """Unlike its own mirror image."""
    vertices, faces = prism([(0, 0), (5, 0), (5, 1), (1.5, 1), (1, 3), (0, 3)], 1)
    vertices[6:, 2] += 0.3 * vertices[6:, 0]
    return vertices, faces


def placed(solid, matrix=None, shift=0):
    """As a file."""
    vertices, faces = solid
    return off_file(
        (vertices if matrix is None else vertices @ np.transpose(matrix)) + shift, faces
    )
