from collections import Counter

import numpy as np
import psycopg
import pytest
from support import OCTANTS, components, value

WEIGHTS = "SELECT shape_weights(shape_adaptive(%s, 'reference'{}))"


@pytest.fixture
def query(db, stock):
    db.execute(f"CREATE TABLE reference AS SELECT * FROM {stock[OCTANTS]} WHERE id < 300")
    return value(db, f"SELECT descriptor FROM {stock[OCTANTS]} WHERE id = 577")


def definition_3(db, query, k, partial_weight):
    rows = db.execute("SELECT descriptor, label FROM reference").fetchall()
    vectors = [components(descriptor) for descriptor, _ in rows]
    weights = []
    for i, target in enumerate(components(query)):
        order = np.argsort([abs(vector[i] - target).sum() for vector in vectors], kind="stable")
        shares = np.array(list(Counter(rows[row][1] for row in order[:k]).values())) / k
        impurity = -(shares * np.log2(shares)).sum()
        weights.append((np.log2(k) - impurity) * (partial_weight if i % 9 else 1))
    return np.array(weights)


@pytest.mark.parametrize(("k", "partial_weight"), [(3, 0.1), (5, 0.13), (20, 0.0)])
def test_weights_follow_the_paper(db, query, k, partial_weight):
    found = value(db, WEIGHTS.format(", %s, %s, caution => 0"), query, k, partial_weight)
    assert found == pytest.approx(definition_3(db, query, k, partial_weight), abs=1e-12)


def test_caution_grows_with_the_distance_to_the_reference(db, query):
    defaults = np.array(([1] + [0.05] * 8) * 3)
    for _ in ("outside the reference", "inside"):
        nearest = value(db, "SELECT min(descriptor <-> %s) FROM reference", query)
        expected = definition_3(db, query, 5, 0.1) + 6 * nearest / defaults.sum() * defaults
        assert value(db, WEIGHTS.format(""), query) == pytest.approx(expected, abs=1e-12)
        db.execute("INSERT INTO reference VALUES (-1, '', 'chair', %s)", (query,))


@pytest.mark.parametrize("cache", ["64MB", "1MB"])
def test_changes_to_the_reference_show_at_once(session, db, query, stock, cache):
    other = session()
    db.execute(f"SET shapesearch.reference_cache = '{cache}'")
    other.execute("SET shapesearch.reference_cache = 0")
    seen = [value(db, WEIGHTS.format(""), query)]
    for change in [
        "UPDATE reference SET label = mod(id, 7)",
        f"UPDATE reference r SET descriptor = s.descriptor FROM {stock[OCTANTS]} s"
        " WHERE s.id = r.id + 301",
        "DELETE FROM reference WHERE mod(id, 3) = 0",
        f"TRUNCATE reference; INSERT INTO reference SELECT * FROM {stock[OCTANTS]} WHERE id > 900",
    ]:
        other.execute(change)
        weights = value(db, WEIGHTS.format(""), query)
        assert weights == value(other, WEIGHTS.format(""), query)
        assert weights not in seen
        seen.append(weights)


def test_a_plpgsql_loop_sees_its_own_changes(db, query):
    db.execute(
        """CREATE FUNCTION twice(d shape_descriptor) RETURNS SETOF float8[] AS $$
           BEGIN
               FOR i IN 1..2 LOOP
                   RETURN NEXT shape_weights(shape_adaptive(d, 'reference'));
                   UPDATE reference SET label = id;
               END LOOP;
           END $$ LANGUAGE plpgsql"""
    )
    assert value(db, "SELECT count(DISTINCT w) FROM twice(%s) w", query) == 2


def test_the_reference_is_read_with_the_callers_rights(db, query):
    everything = value(db, WEIGHTS.format(""), query)
    with db.transaction(force_rollback=True):
        db.execute("DELETE FROM reference WHERE id >= 100")
        first_hundred = value(db, WEIGHTS.format(""), query)
    assert first_hundred != everything

    with db.transaction(force_rollback=True):
        schema = value(db, "SELECT current_schema()")
        db.execute(f"CREATE ROLE reader; GRANT USAGE ON SCHEMA {schema} TO reader; SET ROLE reader")
        with pytest.raises(psycopg.errors.InsufficientPrivilege), db.transaction():
            value(db, WEIGHTS.format(""), query)
        db.execute(
            """RESET ROLE; GRANT SELECT ON reference TO reader;
               ALTER TABLE reference ENABLE ROW LEVEL SECURITY;
               CREATE POLICY few ON reference USING (id < 100); SET ROLE reader"""
        )
        assert value(db, WEIGHTS.format(""), query) == first_hundred


def test_an_empty_search_path_is_enough(db, query):
    expected, schema = value(db, WEIGHTS.format(""), query), value(db, "SELECT current_schema()")
    db.execute("SET search_path = ''")
    call = "SELECT public.shape_weights(public.shape_adaptive(%s, %s))"
    assert value(db, call, query, f"{schema}.reference") == expected
