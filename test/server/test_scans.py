"""Scans as users have them, and what can be done with histograms."""

import numpy as np
import psycopg
import pytest
from collection import add_views, connect, derived, load
from scipy.spatial.transform import Rotation
from support import column, off_file, plan, value

NEAREST = "SELECT id FROM gallery ORDER BY views <~> bovw_scan(%b) LIMIT 1"
DIRECTION = "SELECT direction FROM bovw_views(bovw_scan(%b))"


@pytest.fixture(scope="module")
def gallery(models):
    with connect() as connection:
        connection.execute("DROP TABLE IF EXISTS gallery")
        add_views(connection, "gallery", load(connection, "gallery", models[:80], "rsh"))
    return models[:80]


def xyz_file(points, line="{} {} {}\n", header=""):
    return (header + "".join(line.format(*point) for point in points.tolist())).encode()


def hill():
    """A grid of 150 by 150 samples of two merged ellipsoids, seen from +z, with NaN round them."""
    x, y = np.mgrid[-1:1:150j, -1:1:150j]
    body = np.sqrt(np.maximum(0, 1 - (x / 0.9) ** 2 - (y / 0.6) ** 2))
    head = np.sqrt(np.maximum(0, 1 - ((x - 0.5) / 0.35) ** 2 - ((y - 0.5) / 0.4) ** 2))
    z = np.maximum(0.6 * body, 0.5 * head)
    return np.stack([x, y, np.where(z > 0.1, z, np.nan)], axis=2).reshape(-1, 3)


GRID = hill()
SEEN = ~np.isnan(GRID[:, 2])
POINTS = GRID[SEEN]
SQUARES = np.array([[i, i + 150, i + 151, i + 1] for i in range(150 * 149) if i % 150 < 149])
FACES = (SEEN.cumsum() - 1)[SQUARES[SEEN[SQUARES].all(axis=1)]]


def divergence(db, a, b):
    """Unrelated views are about 10 apart, and two samplings of one view about 4."""
    return value(db, "SELECT bovw_scan(%b) <~> bovw_scan(%b)", a, b)


@pytest.mark.parametrize("mode", ["scan", "turned-scan"])
def test_a_scan_finds_its_class(db, gallery, mode):
    found = [gallery[value(db, NEAREST, scan)] for scan in derived(mode, gallery)]
    assert np.mean([a.label == b.label for a, b in zip(found, gallery, strict=True)]) > 0.7
    assert "Index Scan" in plan(db, NEAREST, xyz_file(POINTS))


@pytest.mark.parametrize(
    "form",
    [
        {"line": "{},{},{}\r\n", "header": "x,y,z\r\n"},
        {"line": "{}, {}, {}, 255, 0, 0\n", "header": "\ufeff// X, Y, Z, R, G, B\n"},
        {"line": "{}\t{}\t{} 0.5\n\n", "header": f"{len(POINTS)}\n"},
        {"line": "{};{};{}\n", "header": "# exported\n"},
        {"line": "{:<25} ,{:<25} ,{}\n"},
        {"line": '"{}","{}","{}"\n'},
        {"line": "{},{},{},9\n1,2,\n1,,2,9\n,1,2,9\n"},
    ],
)
def test_point_lists_in_any_spelling(db, form):
    assert divergence(db, xyz_file(POINTS), xyz_file(POINTS, **form)) == 0


@pytest.mark.parametrize("line", ["{} {} {}\n", "{};{};{}\n", '"{}","{}","{}"\n'])
def test_decimal_commas(db, line):
    assert divergence(db, xyz_file(POINTS), xyz_file(POINTS, line).replace(b".", b",")) == 0


def test_range_grids_and_missing_samples(db):
    header = f"""ply\nformat ascii 1.0\nobj_info num_cols 150\nobj_info num_rows 150
        element vertex {len(POINTS)}\nproperty float x\nproperty float y\nproperty float z
        element range_grid {len(GRID)}\nproperty list uchar int vertex_indices\nend_header\n"""
    cells = "".join(
        f"1 {n - 1}\n" if s else "0\n" for s, n in zip(SEEN, SEEN.cumsum(), strict=True)
    )
    for scan in (
        xyz_file(POINTS, header=header) + cells.encode(),
        xyz_file(GRID),
        xyz_file(np.where(SEEN[:, None], GRID, 0)),
    ):
        assert divergence(db, xyz_file(POINTS), scan) == 0


@pytest.mark.parametrize("marker", [(-9999, -9999, -9999), (0.3, 0.2, 32767)])
def test_far_markers_of_missing_samples(db, marker):
    assert divergence(db, xyz_file(POINTS), xyz_file(np.where(SEEN[:, None], GRID, marker))) < 6


@pytest.mark.parametrize("marker", [(0, 0, 0), (0.1, 0.2, -9999)])
def test_missing_samples_that_triangles_use(db, marker):
    points = POINTS + [0, 0, 12]
    points[::200] = marker
    assert divergence(db, xyz_file(POINTS), off_file(points, FACES)) < 7


def test_wrongly_wound_triangles_and_scan_lines_keep_the_line_of_sight(db):
    faces = FACES.copy()
    faces[::10] = faces[::10, ::-1]
    lines = GRID.reshape(150, 150, 3)[::8].reshape(-1, 3)
    for scan in (off_file(POINTS, faces), xyz_file(lines)):
        assert value(db, DIRECTION, scan) == [0, 0, 1]


def damaged(random):
    crack = abs(POINTS[:, 0] + POINTS[:, 1] - 0.2) < 0.015
    hole = np.hypot(POINTS[:, 0] + 0.4, POINTS[:, 1]) < 0.04
    strays = [random.uniform(-3, 3, (200, 3)), random.normal(2, 0.02, (30, 3)), [[1e9, 0, 0]]]
    return np.concatenate([POINTS[~crack & ~hole], *strays])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["points", "mesh", "damaged", "thinned"])
def test_any_pose_and_units(db, form, seed):
    random, turn = np.random.default_rng(seed), Rotation.random(random_state=seed)
    points = {"damaged": damaged(random), "thinned": POINTS[random.random(len(POINTS)) < 0.4]}
    moved = turn.apply(points.get(form, POINTS)) * 1000.0 ** (seed - 1) + 1e6 * seed
    scan = off_file(moved, FACES) if form == "mesh" else xyz_file(moved)
    # A dome looks whole from a little aside too, and then the file's z is preferred.
    assert value(db, DIRECTION, scan) @ turn.apply([0, 0, 1]) > np.cos(np.radians(20))
    assert divergence(db, xyz_file(POINTS), scan) < 7.5


def test_the_direction_can_be_given(db):
    bowl = xyz_file(POINTS * [1, 1, -1])
    assert value(db, DIRECTION, bowl) == [0, 0, -1]
    given = "SELECT direction FROM bovw_views(bovw_scan(%b, bovw_default_codebook(), 0, 0, 5))"
    assert value(db, given, bowl) == [0, 0, 1]
    assert value(db, "SELECT bovw_scan(%b, 0, 0, 1) <~> bovw_scan(%b)", bowl, bowl) > 8
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        db.execute("SELECT bovw_scan(%b, 0, 0, 0)", (bowl,))


@pytest.mark.parametrize(
    ("scan", "reason"),
    [
        (b"1 2 3\n4 5 6\n", "fewer than 30"),
        (b"1 2 3\n" * 100, "fewer than 30"),
        (b"1 2 3\n4 5\n", "Line 2"),
    ],
)
def test_bad_scans_are_refused(db, scan, reason):
    with pytest.raises(psycopg.errors.DataException, match=f"(?s)XYZ scan.*{reason}"):
        db.execute("SELECT bovw_scan(%b)", (scan,))


def test_the_matching_view_looks_from_the_scanners_side(db):
    """The model is the scanned surface itself, turned, so only one side of it bulges."""
    turn = Rotation.random(random_state=8)
    match = "SELECT * FROM bovw_match(bovw_extract(%b), bovw_scan(%b))"
    files = (off_file(turn.apply(POINTS), FACES), xyz_file(POINTS))
    view, direction, query_view, distance = db.execute(match, files).fetchone()
    assert direction @ turn.apply([0, 0, 1]) > np.cos(np.radians(25))
    singles = "SELECT histogram <~> bovw_scan(%b) FROM bovw_views(bovw_extract(%b)) ORDER BY view"
    distances = column(db, singles, *files[::-1])
    assert (len(distances), query_view) == (42, 1)
    assert distance == distances[view - 1] == min(distances)


def test_a_mesh_always_gives_the_same_value(session, gallery):
    mesh = gallery[29].path.read_bytes()
    assert value(session(), "SELECT bovw_extract(%b)", mesh) == value(
        session(), "SELECT views FROM gallery WHERE id = 29"
    )


def frequencies(db, expression, model):
    rows = db.execute(f"SELECT w.* FROM gallery, bovw_words({expression}) w WHERE id = {model}")
    views, words, counts = np.array(rows.fetchall()).T
    dense = np.zeros((views.max(), 60000))
    dense[views - 1, words] = counts
    return dense / dense.sum(axis=1, keepdims=True)


def test_distances_follow_their_formulas(db, gallery):
    a, b = frequencies(db, "views", 3), frequencies(db, "views", 43)
    assert frequencies(db, "bovw_merge(views)", 3)[0] == pytest.approx(a.mean(axis=0))
    found = db.execute(
        """SELECT a.views <~> bovw_merge(b.views), bovw_hellinger(a.views, b.views)
           FROM gallery a, gallery b WHERE a.id = 3 AND b.id = 43"""
    ).fetchone()
    p, q = a + 0.01 / 1200, b.mean(axis=0) + 0.01 / 1200
    assert found[0] == pytest.approx(((p - q) * np.log(p / q)).sum(axis=1).min(), abs=1e-3)
    roots = np.sqrt([a.mean(axis=0), b.mean(axis=0)])
    assert found[1] == pytest.approx(np.linalg.norm(roots[0] - roots[1]) / np.sqrt(2))


@pytest.mark.parametrize(
    ("views", "sampling"), [(6, "interest"), (20, "grid"), (42, "mixed"), (80, "dense")]
)
def test_a_trained_codebook_carries_its_settings(db, models, views, sampling):
    db.execute("CREATE TABLE meshes (id serial, mesh bytea); INSERT INTO meshes VALUES (0, NULL)")
    for model in models[:40:4]:
        db.execute("INSERT INTO meshes (mesh) VALUES (%b)", (model.path.read_bytes(),))
    train = "SELECT bovw_train(mesh, 200, %s, %s, 300, 4) FROM meshes"
    book = value(db, train, views, sampling)
    assert value(db, train, views, sampling) == book
    info = db.execute("SELECT * FROM bovw_codebook_info(%s)", (book,)).fetchone()
    assert info[1:] == (200, views, sampling, 300, 4)

    totals = """SELECT sum(count) FROM meshes, bovw_words(bovw_extract(mesh, %s))
                WHERE id = 1 GROUP BY view"""
    assert column(db, totals, book) == [300] * views
    with pytest.raises(psycopg.errors.DataException, match=f"(?s)different codebooks.*{info[0]}"):
        db.execute("SELECT bovw_extract(mesh, %s) <~> bovw_extract(mesh) FROM meshes", (book,))
