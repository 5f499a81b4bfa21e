"""Each kind against its definition, worked out with NumPy on a convex solid."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from scipy.special import factorial, lpmv
from support import OCTANTS, components, off_file, value

POINTS = np.random.default_rng(1).normal(size=(14, 3)) * [3, 2, 1]
FACES = ConvexHull(POINTS).simplices


def canonical(triangles):
    """The vertices' pose by PCA over a dense grid of surface samples."""
    steps = (np.arange(300) + 0.5) / 300
    u, v = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(steps, steps))
    a, b, c = triangles.transpose(1, 0, 2)
    samples = (a * (1 - u) + b * u * v + c * u * (1 - v)).reshape(-1, 3)
    weights = (u[:, 0] * np.linalg.norm(np.cross(b - a, c - a), axis=1)).ravel()
    centre = np.average(samples, axis=0, weights=weights)
    axes = np.linalg.eigh(np.cov(samples.T, aweights=weights))[1][:, ::-1]
    turned = (samples - centre) @ axes
    return (triangles - centre) @ (axes * np.sign(weights @ (turned * abs(turned))))


POSED = canonical(POINTS[FACES])
CORNERS = POSED.reshape(-1, 3)


def exit_distance(planes, origins, directions):
    """Where rays leave a convex body, or NaN where they miss it."""
    slopes = directions @ planes[:, :-1].T
    hits = -(origins @ planes[:, :-1].T + planes[:, -1]) / slopes
    leave = np.where(slopes > 0, hits, np.inf).min(axis=-1)
    return np.where(np.where(slopes < 0, hits, -np.inf).max(axis=-1) < leave, leave, np.nan)


def dbf(band=8):
    low, high = CORNERS.min(axis=0), CORNERS.max(axis=0)
    side = (high - low).max()
    rows, columns = (np.mgrid[:128, :128, :1][:2] + 0.5) / 128 - 0.5
    result = []
    for axis in range(3):
        up, across, down = np.roll(np.eye(3), -axis, axis=0)
        for way in (up, -up):
            origins = (low + high) / 2 + side * (columns * across + rows * down - way / 2)
            heights = exit_distance(ConvexHull(CORNERS).equations, origins, way)
            spectrum = abs(np.fft.fft2(np.nan_to_num(heights)))
            result += [spectrum[0, 0]]
            result += [
                spectrum[n - abs(p), p] for n in range(band + 1) for p in range(1 - n, n + 1)
            ]
    return np.array(result)


def sil(count=100):
    angles = (np.arange(256) + 0.5) * 2 * np.pi / 256
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    shadows = [ConvexHull(np.roll(CORNERS, -axis, axis=1)[:, 1:]) for axis in range(3)]
    outlines = [exit_distance(shadow.equations, np.zeros(2), rays) for shadow in shadows]
    return abs(np.fft.fft(outlines))[:, :count].ravel()


def rsh():
    """On a finer grid than the product's, and by another quadrature."""
    z, weights = (numbers[:, None] for numbers in np.polynomial.legendre.leggauss(200))
    angles = np.arange(400) * 2 * np.pi / 400
    ring = np.sqrt(1 - z * z)
    rays = np.stack(np.broadcast_arrays(ring * np.cos(angles), ring * np.sin(angles), z), axis=2)
    reach = exit_distance(ConvexHull(CORNERS).equations, np.zeros(3), rays)
    return np.array(
        [
            abs((reach * weights * lpmv(m, n, z) * np.exp(-1j * m * angles)).sum())
            * np.sqrt((2 * n + 1) * factorial(n - m) / factorial(n + m))
            for n in range(16)
            for m in range(n + 1)
        ]
    )


def dsr():
    return np.concatenate([block / block.mean() for block in (dbf(5), sil(50), rsh())])


def extract(db, recipe, vertices, faces=FACES):
    return components(value(db, "SELECT shape_extract(%b, %s)", off_file(vertices, faces), recipe))


def difference(stored, expected):
    """Unrelated shapes differ by about 0.7."""
    return abs(stored / 65535 - expected / expected.sum()).sum()


@pytest.mark.parametrize("kind", [dbf, sil, rsh, dsr])
def test_kind_matches_its_definition(db, kind):
    assert difference(extract(db, kind.__name__, POINTS)[0], kind()) < 0.012


def clip(polygon, normal):
    kept = []
    for p, q in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        if p @ normal >= 0:
            kept.append(p)
        if (p @ normal) * (q @ normal) < 0:
            kept.append(p + (q - p) * (p @ normal) / ((p - q) @ normal))
    return kept


def test_each_octant_is_described_as_a_model_of_its_own(db):
    signs = [(x, y, z) for z in (1, -1) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    for stored, octant in zip(extract(db, "dsr:octants", POINTS)[1:], signs, strict=True):
        vertices, faces = [], []
        for triangle in POSED:
            polygon = list(triangle)
            for normal in np.diag(octant):
                polygon = clip(polygon, normal)
            if polygon:
                faces.append(range(len(vertices), len(vertices) + len(polygon)))
                vertices += polygon
        assert difference(stored, extract(db, "dsr", vertices, faces)[0]) < 0.012


@pytest.mark.parametrize("seed", range(4))
def test_pose_size_mirroring_and_tessellation_do_not_matter(db, seed):
    a, b, c = POINTS[FACES].transpose(1, 0, 2)
    middle = 0.6 * a + 0.3 * b + 0.1 * c
    soup = np.stack([a, b, middle, middle, c, b, c, a, middle], axis=1).reshape(-1, 3)
    moved = Rotation.random(random_state=seed).apply(soup) * (-30.0) ** seed + 1000 * seed
    copies = extract(db, OCTANTS, moved, np.arange(len(soup)).reshape(-1, 3))
    for stored, copy in zip(extract(db, OCTANTS, POINTS), copies, strict=True):
        assert difference(stored, copy) < 0.012


def test_the_nearest_model_is_usually_of_the_same_class(db, stock):
    assert (
        value(
            db,
            f"""SELECT avg((label = (SELECT label FROM {stock[OCTANTS]} WHERE id <> q.id
                                 ORDER BY descriptor <-> q.descriptor LIMIT 1))::int)
            FROM {stock[OCTANTS]} q WHERE id < 200""",
        )
        > 0.95
    )
