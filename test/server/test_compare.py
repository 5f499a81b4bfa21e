"""shape_compare() and shape_duplicates()."""

import numpy as np
import psycopg
import pytest
from collection import derived
from psycopg.rows import namedtuple_row
from solids import TURN, box, cylinder, drilled_plate, placed, wedge
from support import off_file, setting, value

MIRROR = np.diag([-1, 1, 1])


def rows(db, query, *parameters):
    return db.cursor(row_factory=namedtuple_row).execute(query, parameters or None).fetchall()


def compare(db, a, b):
    return rows(db, "SELECT * FROM shape_compare(%b, %b)", a, b)[0]


@pytest.mark.parametrize(
    ("matrix", "shift", "kind"),
    [
        (np.eye(3), 0, "identical"),
        (np.eye(3), [0, 0.01, 0], "moved"),
        (TURN, [1e6, -2e6, 5], "moved"),
        (1.01 * np.eye(3), 0, "rescaled"),
        (25.4 * TURN, [1, 2, 3], "rescaled"),
        (1e-3 * TURN @ MIRROR, [1, 2, 3], "mirrored"),
    ],
)
def test_it_recovers_the_transform(db, matrix, shift, kind):
    found = compare(db, placed(wedge()), placed(wedge(), matrix, shift))
    scale, transform = abs(np.linalg.det(matrix)) ** (1 / 3), np.array(found.transform)

    assert (found.same, found.mirrored, found.kind) == (True, kind == "mirrored", kind)
    assert found.scale == pytest.approx(scale, rel=1e-5)
    assert found.deviation < 1e-4
    assert np.allclose(transform[:3, :3], matrix, atol=1e-4 * scale)
    assert np.allclose(transform[:3, 3], shift, rtol=0, atol=1e-3 * scale)
    assert list(transform[3]) == [0, 0, 0, 1]


@pytest.mark.parametrize("solid", [box(1, 1, 1), box(1, 2, 3), cylinder(6), cylinder(64, 5, 1)])
def test_a_symmetric_part_is_told_in_the_plainest_way(db, solid):
    vertices, faces = solid
    reordered = off_file(vertices, [face[1:] + face[:1] for face in reversed(faces)])

    assert compare(db, placed(solid), reordered).kind == "identical"
    assert compare(db, placed(solid), placed(solid, TURN @ MIRROR)).kind == "moved"


def test_other_facets_deviate_by_their_sagitta(db):
    found = compare(db, placed(cylinder(240)), placed(cylinder(24), TURN))
    sagitta = (1 - np.cos(np.pi / 24)) / 3

    assert found.kind == "moved"
    assert sagitta / 2 < found.deviation < 1.1 * sagitta
    assert not compare(db, placed(cylinder(240)), placed(cylinder(6))).same


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("solid", [wedge(), box(100, 60, 1), cylinder(32, 1, 40)])
def test_a_stretch_is_refused(db, solid, axis):
    found = compare(db, placed(solid), placed(solid, TURN @ np.diag(1 + 0.15 * np.eye(3)[axis])))
    assert (found.same, found.mirrored, found.kind) == (False, False, "different")
    assert found.deviation > 0


def test_a_small_feature_counts_on_either_side(db):
    (body, faces), (pin, more) = box(40, 30, 20), cylinder(8, 0.2, 2)
    with_pin = off_file([*body, *(pin + [9, 9, 20])], faces + [np.add(f, 8) for f in more])

    for pair in [(placed((body, faces)), with_pin), (with_pin, placed((body, faces)))]:
        found = compare(db, *pair)
        assert not found.same
        assert found.deviation == pytest.approx(2 / 40, rel=0.1)


@pytest.mark.parametrize("thickness", [0.5, 2, 10])
@pytest.mark.parametrize("radius", [0.3, 1.5])
def test_a_hole_in_a_sheet_counts(db, thickness, radius):
    drilled = drilled_plate(300, 200, thickness, (60, 50), radius)
    elsewhere = drilled_plate(300, 200, thickness, (100, 50), radius)

    assert compare(db, placed(drilled), placed(drilled, TURN)).kind == "moved"
    for other in (box(300, 200, thickness), elsewhere):
        found = compare(db, placed(other, TURN), placed(drilled))
        assert not found.same
        assert found.deviation < 0.02


def test_generated_copies_are_proved_alike_at_every_simd_level(db, models):
    for model, copy in zip(models[:80], derived("copy", models[:80]), strict=True):
        found = compare(db, model.path.read_bytes(), copy)
        assert found.same and not found.mirrored, model.name
        with setting(db, "shapesearch.simd", "portable"):
            assert compare(db, model.path.read_bytes(), copy) == found


def test_an_error_says_which_file(db, solid):
    with pytest.raises(psycopg.DataError, match="It is the second one. Line 3"):
        compare(db, solid, b"OFF\n3 1 0\n0 0 x\n1 0 0\n0 1 0\n3 0 1 2\n")


@pytest.fixture
def parts(db):
    db.execute(
        """CREATE TABLE parts (id serial PRIMARY KEY, mesh bytea, descriptor shape_descriptor);
           CREATE INDEX ON parts USING shape (descriptor)"""
    )
    longer = np.diag([1, 1, 1.1])
    for mesh in [
        placed(wedge()),
        placed(box(1, 2, 9)),
        placed(cylinder(32, 1, 12)),
        placed(cylinder(32, 1, 12), longer),
        placed(wedge(), 2 * MIRROR),
        placed(cylinder(32, 1, 12), 3 * TURN @ longer),
    ]:
        db.execute("INSERT INTO parts VALUES (DEFAULT, %(m)b, shape_extract(%(m)b))", {"m": mesh})
    db.execute("INSERT INTO parts DEFAULT VALUES")


def test_groups_are_proved_where_there_are_meshes(db, parts):
    query = "SELECT group_id, id, kind, match_id, compared FROM shape_duplicates('parts', 0.9)"
    assert rows(db, query) == [
        (1, 1, "first", None, None),
        (1, 5, "mirrored", 1, True),
        (3, 3, "first", None, None),
        (3, 4, "similar", 3, True),
        (3, 6, "rescaled", 4, True),
    ]
    assert value(db, "SELECT max(scale) FROM shape_duplicates('parts')") == pytest.approx(3)

    db.execute("UPDATE parts SET mesh = NULL WHERE id = 1")
    assert rows(db, query)[1] == (1, 5, "similar", 1, False)
    db.execute("ALTER TABLE parts DROP mesh")
    assert {row[2:5:2] for row in rows(db, query)} == {("first", None), ("similar", False)}


def test_exact_copies_all_match_the_first(db, parts):
    db.execute(
        """INSERT INTO parts (descriptor) SELECT descriptor FROM parts, generate_series(1, 3000)
           WHERE id = 2; ALTER TABLE parts RENAME TO r"""
    )
    copies = [row for row in rows(db, "SELECT * FROM shape_duplicates('r')") if row.group_id == 2]

    assert [row.id for row in copies] == [2, *range(8, 3008)]
    assert {(row.match_id, row.similarity) for row in copies[1:]} == {(2, 1)}
    assert [row.candidates for row in copies[1:5]] == [[2], [2, 8], [2, 8, 9], [2, 8, 9]]


def test_a_spoilt_mesh_is_named(db, parts):
    db.execute("UPDATE parts SET mesh = 'OFF 1' WHERE id = 1")
    with pytest.raises(psycopg.DataError, match="(?s)the first one.*meshes of id 1 and id 5"):
        db.execute("SELECT shape_duplicates('parts')")


def test_groups_agree_with_brute_force(db, stock):
    db.execute(
        """CREATE TABLE t AS SELECT * FROM stock_default;
           CREATE INDEX ON t USING shape (descriptor); ANALYZE t"""
    )
    nearest = rows(
        db,
        """SELECT DISTINCT ON (a.id) a.id, b.id AS match FROM t a JOIN t b ON b.id < a.id
           WHERE shape_similarity(a.descriptor, b.descriptor) >= 0.95
           ORDER BY a.id, a.descriptor <-> b.descriptor""",
    )
    groups = {}
    for row in nearest:
        groups[row.id] = groups.setdefault(row.match, row.match)

    found = rows(db, "SELECT * FROM shape_duplicates('t')")
    assert len(groups) > 100
    assert [(row.group_id, row.id) for row in found] == sorted((g, n) for n, g in groups.items())


def test_a_table_needs_whole_ids(db, parts):
    db.execute("CREATE VIEW named AS SELECT id::text, descriptor FROM parts")
    with pytest.raises(psycopg.errors.DatatypeMismatch, match='no integer column "id"'):
        db.execute("SELECT shape_duplicates('named')")
    db.execute("TRUNCATE parts")
    assert rows(db, "SELECT * FROM shape_duplicates('parts')") == []
