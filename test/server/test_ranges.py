"""Range search, and searches limited by shapesearch.probes."""

from random import Random

import psycopg
import pytest
from support import DEFAULT, OCTANTS, column, compare_plans, plan, random_operand, setting, value


def create(db, source):
    db.execute(
        f"""CREATE TABLE t AS SELECT id, descriptor FROM {source} UNION ALL SELECT -1, NULL;
            CREATE INDEX t_shape ON t USING shape (descriptor); ANALYZE t"""
    )


@pytest.mark.parametrize("scan", ["indexscan", "bitmapscan"])
@pytest.mark.parametrize("recipe", [DEFAULT, "dbf+sil+rsh", OCTANTS])
def test_a_range_is_what_the_distance_says(db, stock, recipe, scan):
    create(db, stock[recipe])
    random = Random(recipe)
    for rank in (0, 1, 5, 60, 700, 1199):
        operand, parameters = random_operand(db, stock[recipe], random)
        rows = db.execute(
            f"SELECT id, descriptor {operand} FROM {stock[recipe]}", parameters
        ).fetchall()
        radius = sorted(distance for _, distance in rows)[rank]
        expected = sorted(number for number, distance in rows if distance <= radius)
        search = f"SELECT id FROM t WHERE descriptor <@ shape_within({operand[4:]}, %s)"

        db.execute("SET enable_indexscan = off; SET enable_bitmapscan = off")
        assert sorted(column(db, search, *parameters, radius)) == expected
        with setting(db, "enable_seqscan", "off"), setting(db, f"enable_{scan}", "on"):
            assert "Index Cond:" in plan(db, search, *parameters, radius)
            assert sorted(column(db, search, *parameters, radius)) == expected


@pytest.mark.parametrize(
    "order", ["{a}", "{b}", "{a}, descriptor <-> {b}", "(SELECT NULL::shape_query)"]
)
@pytest.mark.parametrize(
    "ranges",
    ["shape_within({a}, 4)", "shape_within({a}, 4.5) AND descriptor <@ shape_within({b}, 4.9)"],
)
def test_ranges_combine_with_each_other_and_with_order(db, stock, ranges, order):
    create(db, stock[DEFAULT])
    names = {
        name: f"(SELECT descriptor FROM {stock[DEFAULT]} WHERE id = {n})"
        for name, n in zip("ab", (7, 8), strict=True)
    }
    first = order.split(",")[0]
    search = f"""SELECT id, descriptor <-> {first} FROM t
                 WHERE descriptor <@ {ranges} ORDER BY descriptor <-> {order}"""
    assert 5 < len(compare_plans(db, search.format(**names))) < 1000


def test_null_and_invalid_ranges(db, stock):
    create(db, stock["dsr"])
    search = "SELECT count(*) FROM t WHERE descriptor <@ (SELECT {} FROM t WHERE id = 1)"
    for scans in ("on", "off"):
        db.execute(f"SET enable_seqscan = {scans}")
        for radius, count in [("0", 1), ("'infinity'", 1200), ("NULL", 0)]:
            assert value(db, search.format(f"shape_within(descriptor, {radius})")) == count
        for radius in ("NULL", "-1e300"):
            row = f"(shape_weighted(descriptor, '{{1}}'), {radius})::shape_range"
            assert value(db, search.format(row)) == 0
    for radius in ("-1", "'NaN'"):
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            value(db, search.format(f"shape_within(descriptor, {radius})"))


def test_the_planner_weighs_the_radius(db, stock, solid):
    create(db, stock[DEFAULT])
    search = "SELECT id FROM t WHERE descriptor <@ shape_within(shape_extract(%b), %s)"
    assert "t_shape" in plan(db, search, solid, 1)
    assert "t_shape" not in plan(db, search, solid, 9)


def test_probes_trade_recall_for_pages_but_keep_order_and_limit(db, stock):
    create(db, stock[DEFAULT])
    search = f"""SELECT id, descriptor <-> (SELECT descriptor FROM {stock[DEFAULT]} WHERE id = %s)
                 FROM t WHERE {{}} ORDER BY 2 LIMIT {{}}"""

    def run(where, limit):
        return [db.execute(search.format(where, limit), (n,)).fetchall() for n in range(40)]

    def pages():
        text = "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) " + search.format("true", 10)
        top = value(db, text, 3)[0]["Plan"]
        return top["Shared Hit Blocks"] + top["Shared Read Blocks"]

    cases = [("true", 10), ("mod(id, 100) = 1", 8), ("true", 500)]
    db.execute("SET enable_sort = off")
    exact, exact_pages = [run(*case) for case in cases], pages()
    db.execute("SET shapesearch.probes = 4")
    assert pages() < exact_pages
    for case, expected in zip(cases, exact, strict=True):
        found = run(*case)
        assert all(len(set(rows)) == case[1] for rows in found)
        assert all([d for _, d in rows] == sorted(d for _, d in rows) for rows in found)
        shared = sum(len(set(a) & set(b)) for a, b in zip(found, expected, strict=True))
        assert shared > 0.8 * 40 * case[1]
    db.execute("SET shapesearch.probes = 1000")
    assert [run(*case) for case in cases] == exact
