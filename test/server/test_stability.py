"""A copy of a model stays near it, however it is placed and cut up."""

from itertools import product

import numpy as np
import pytest
from collection import derived
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from support import DEFAULT, OCTANTS, off_file, value


def hull(points):
    points = np.array(points, float)
    return points[ConvexHull(points).simplices]


def prism(sides, radius, low, high, twist=0.0):
    angles = np.arange(sides) * 2 * np.pi / sides + twist
    return hull([(radius * np.cos(a), radius * np.sin(a), z) for a in angles for z in (low, high)])


def propeller():
    blade = hull([(0, 0, -0.1), (0, 0.3, 0.1), (2, 0.8, 0.3), (2, 0, -0.2), (1, 0.1, 0.3)])
    return np.concatenate([blade, blade * [-1, -1, 1], blade * [1, -1, -1], blade * [-1, 1, -1]])


GOLDEN = (1 + 5**0.5) / 2
SHAPES = {
    "cube": hull(list(product([-1, 1], repeat=3))),
    "tetrahedron": hull([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]),
    "icosahedron": hull(
        [np.roll([0, a, b * GOLDEN], n) for a, b, n in product([-1, 1], [-1, 1], range(3))]
    ),
    "square bar": prism(4, 1, 0, 9),
    "nut": np.concatenate([prism(6, 1, 0, 0.7), prism(13, 0.5, -0.1, 0.8)]),
    "bolt": np.concatenate([prism(6, 1, 0, 0.7), prism(20, 0.5, -9, 0)]),
    "disc": prism(48, 1, 0, 0.05),
    "gear": np.concatenate([prism(3, 1, 0, 0.3, n * 2 * np.pi / 21) for n in range(7)]),
    "open duct": prism(4, 1, 0, 9)[np.ptp(prism(4, 1, 0, 9)[:, :, 2], axis=1) > 0],
    "propeller": propeller(),
    "square sheet": np.array(
        [[(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (1, 1, 0), (0, 1, 0)]]
    ),
    "one triangle": np.array([[(0, 0, 0), (3, 0, 0), (1, 2, 0)]]),
}


def as_file(triangles):
    return off_file(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))


def disguised(triangles, seed):
    """Cut in three, with mixed windings, then turned, rescaled, moved and perhaps mirrored."""
    a, b, c = triangles.transpose(1, 0, 2)
    middle = 0.6 * a + 0.3 * b + 0.1 * c
    soup = np.stack([a, b, middle, middle, c, b, c, a, middle], axis=1).reshape(-1, 3)
    return Rotation.random(random_state=seed).apply(soup).reshape(-1, 3, 3) * (-7.0) ** seed + seed


SIMILARITY = "SELECT shape_similarity(shape_extract(%b, %s), shape_extract(%b, %s))"


@pytest.mark.parametrize("recipe", [DEFAULT, "dsr"])
@pytest.mark.parametrize("name", SHAPES)
def test_symmetric_parts_keep_their_descriptor(db, name, recipe):
    original = as_file(SHAPES[name])
    for seed in range(4):
        copy = as_file(disguised(SHAPES[name], seed))
        assert value(db, SIMILARITY, original, recipe, copy, recipe) > 0.99


def test_a_round_part_with_other_facets_is_still_near(db):
    def bolt(sides):
        return as_file(np.concatenate([prism(6, 1, 0, 0.7), prism(sides, 0.5, -3, 0, sides)]))

    assert value(db, SIMILARITY, bolt(32), DEFAULT, bolt(57), DEFAULT) > 0.9
    assert value(db, SIMILARITY, bolt(32), DEFAULT, as_file(SHAPES["gear"]), DEFAULT) < 0.3


@pytest.mark.parametrize("mode", ["copy", "mirrored-copy"])
def test_copies_find_their_originals(db, stock, models, mode):
    search = f"SELECT id FROM {stock[DEFAULT]} ORDER BY descriptor <-> shape_extract(%b) LIMIT 1"
    assert [value(db, search, copy) for copy in derived(mode, models[:120])] == list(range(120))


@pytest.mark.parametrize("recipe", [DEFAULT, OCTANTS])
def test_size_is_that_of_the_file(db, recipe):
    db.execute("CREATE TABLE t (d shape_descriptor)")
    box = disguised(SHAPES["cube"] * [1, 4, 2], 2)
    db.execute("INSERT INTO t VALUES (shape_extract(%b, %s))", (as_file(box), recipe))
    size, extents, area = db.execute(
        "SELECT shape_size(d), extents, area FROM t, shape_measures(d)"
    ).fetchone()
    assert [size, *extents, area] == pytest.approx([392, 392, 196, 98, 112 * 49**2])


def test_sharing_a_model_changes_no_value(db, models):
    meshes = [model.path.read_bytes() for model in models[:3]]
    calls = ["shape_extract(%b)", "bovw_extract(%b)", "shape_extract(%b, 'pan+vlad')"]
    apart = {(c, m): value(db, f"SELECT {c}", m) for c in calls for m in meshes}
    for order, mesh in product([calls, calls[::-1], calls[1:] + calls], meshes):
        for call in order:
            assert value(db, f"SELECT {call}", mesh) == apart[call, mesh]
