"""Re-ranking, classification and evaluation, against NumPy."""

import numpy as np
import psycopg
import pytest
from collection import derived
from scipy.spatial.distance import cdist
from support import DEFAULT, column, plan, value

TOTAL_WEIGHT = 5


@pytest.fixture
def table(db, stock):
    """Wrong, missing and lone labels make the scores worth comparing."""
    db.execute(
        f"""CREATE TABLE models AS
            SELECT id, descriptor, CASE WHEN mod(id, 11) = 0 THEN NULL WHEN id = 5 THEN 'alone'
                                        WHEN mod(id, 7) = 0 THEN 'nut' ELSE label END AS label
            FROM {stock[DEFAULT]} WHERE id < 300;
            CREATE INDEX ON models USING shape (descriptor); ANALYZE models"""
    )
    rows = db.execute("SELECT shape_vector(descriptor), label FROM models ORDER BY id").fetchall()
    vectors = np.array([vector for vector, _ in rows])
    return cdist(vectors, vectors, "cityblock") / TOTAL_WEIGHT, np.array([row[1] for row in rows])


def descriptor(db, number):
    return value(db, "SELECT descriptor FROM models WHERE id = %s", number)


def diffuse(distances):
    """Scores for all but node 0, the query, as the manual defines them."""
    ranks = np.argsort(np.argsort(distances, axis=1), axis=1)
    links = np.exp(-0.13 * (ranks + ranks.T)) * (np.maximum(ranks, ranks.T) <= 32) * (ranks > 0)
    scales = 1 / np.sqrt(links.sum(axis=1).clip(min=1e-30))
    step = 0.9 * links * scales * scales[:, None]
    spread = sum(np.linalg.matrix_power(step, n) for n in range(7))
    roots = np.sqrt(spread / spread.sum(axis=0))
    apart = 0.95 * (1 - roots[:, 0] @ roots) + 0.05 * distances[0] / (1 + distances[0])
    return (0.1 + 0.9 * apart)[1:]


RERANK = "SELECT shape_rerank(descriptor, %s::shape_descriptor) OVER () FROM {} ORDER BY id"


@pytest.mark.parametrize("level", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize("rows", [1, 2, 20, 150])
def test_rerank_follows_its_definition(db, table, rows, level):
    db.execute(f"SET shapesearch.simd = {level}")
    nodes = [299, *range(rows)]
    found = column(db, RERANK.format(f"models WHERE id < {rows}"), descriptor(db, 299))
    assert found == pytest.approx(diffuse(table[0][np.ix_(nodes, nodes)]), abs=2e-3)


def test_rerank_ignores_row_order_repeats_and_nulls(db, table):
    query = descriptor(db, 299)
    expected = column(db, RERANK.format("models WHERE id < 90"), query)
    muddle = """(SELECT id, descriptor FROM models, generate_series(1, 3) WHERE id < 90
                 UNION ALL SELECT 90, NULL ORDER BY 1 DESC) m"""
    assert column(db, RERANK.format(muddle), query) == [*np.repeat(expected, 3), None]
    assert column(db, RERANK.format("models WHERE id < 2"), None) == [None, None]


def test_rerank_keeps_copies_first(db, table, models):
    search = """SELECT id FROM (SELECT * FROM models ORDER BY descriptor <-> shape_extract(%(q)b)
                                LIMIT 200) nearest
                ORDER BY shape_rerank(descriptor, shape_extract(%(q)b)) OVER () LIMIT 1"""
    for number, copy in enumerate(derived("copy", models[:40])):
        for mesh in (models[number].path.read_bytes(), copy):
            assert db.execute(search, {"q": mesh}).fetchall() == [(number,)]


def test_rerank_takes_partitions_and_weights(db, table):
    pairs = "FROM models q, models m WHERE q.id IN (3, 4) AND m.id < 80 ORDER BY q.id, m.id"
    call = "SELECT shape_rerank(m.descriptor, {}) OVER ({})"
    apart = sum(
        (column(db, RERANK.format("models WHERE id < 80"), descriptor(db, q)) for q in (3, 4)), []
    )
    for query in ("q.descriptor", "shape_weighted(q.descriptor, '{6,2,2}')"):
        assert column(db, call.format(query, "PARTITION BY q.id") + pairs) == apart
    other = "shape_weighted(q.descriptor, '{0,1,0}')"
    assert column(db, call.format(other, "PARTITION BY q.id") + pairs) != apart
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="different queries"):
        column(db, call.format("q.descriptor", "") + pairs)


def test_rows_past_the_nearest_thousand_keep_their_order(db, stock):
    db.execute("SET work_mem = '64kB'")
    rows = db.execute(
        f"""SELECT shape_rerank(m.descriptor, q.descriptor) OVER (), m.descriptor <-> q.descriptor
            FROM {stock[DEFAULT]} m, {stock[DEFAULT]} q WHERE q.id = 0 ORDER BY 2"""
    )
    scores, distances = np.array(rows.fetchall()).T
    assert scores[:1000].max() <= 1
    assert scores[1000:] == pytest.approx(1 + distances[1000:] / TOTAL_WEIGHT)


def measures(is_right):
    ranks = np.flatnonzero(is_right) + 1
    found = np.arange(1, len(ranks) + 1)
    precisions = found / ranks
    return [
        is_right[0],
        is_right[: len(ranks)].mean(),
        is_right[: 2 * len(ranks)].sum() / len(ranks),
        (1 / np.log2(ranks).clip(min=1)).sum() / (1 / np.log2(found).clip(min=1)).sum(),
        precisions.mean(),
        *(precisions[20 * found >= level * len(ranks)].max() for level in range(1, 21)),
    ]


SEARCH = """
    SELECT id FROM (SELECT id, descriptor, q, row_number() OVER (ORDER BY descriptor <-> q) AS n
                    FROM models, (SELECT {query} q OFFSET 0) q WHERE id <> %(id)s) m
    ORDER BY n > {rerank}, CASE WHEN n <= {rerank} THEN
             shape_rerank(descriptor, q) OVER (PARTITION BY n > {rerank}) END, n"""


@pytest.mark.parametrize(
    ("options", "query", "rerank"),
    [
        ("", "%(d)s::shape_descriptor", 0),
        (", rerank => 40", "%(d)s::shape_descriptor", 40),
        (", 'models'", "shape_adaptive(%(d)s, 'others')", 0),
        (", 'models', 40, k => 9, caution => 0", "shape_adaptive(%(d)s, 'others', 9, 0.1, 0)", 40),
        (", 'models', leave_out => false", "shape_adaptive(%(d)s, 'models')", 0),
    ],
)
def test_evaluation_matches_running_each_query(db, table, options, query, rerank):
    db.execute(
        """DELETE FROM models WHERE id >= 120;
           CREATE VIEW others AS SELECT * FROM models WHERE id <> current_setting('my.id')::int"""
    )
    labels, by_label = table[1][:120], {}
    for number, label in enumerate(labels):
        if label is not None and (labels == label).sum() > 1:
            db.execute(f"SET my.id = {number}")
            parameters = {"id": number, "d": descriptor(db, number)}
            order = db.execute(SEARCH.format(query=query, rerank=rerank), parameters).fetchall()
            by_label.setdefault(label, []).append(measures(labels[np.ravel(order)] == label))

    def check(row, expected):
        assert row[0] == len(expected)
        assert [*row[1:-1], *row[-1]] == pytest.approx(np.mean(expected, axis=0))

    total = db.execute(f"SELECT * FROM shape_evaluate('models'{options})").fetchone()
    check(total, sum(by_label.values(), []))
    rows = db.execute(f"SELECT * FROM shape_evaluate_labels('models'{options})").fetchall()
    assert [row[0] for row in rows] == sorted(by_label)
    for label, *row in rows:
        check(row, by_label[label])


def test_evaluation_samples_its_queries_and_refuses_nonsense(db, table):
    assert value(db, "SELECT queries FROM shape_evaluate('models', max_queries => 77)") == 77
    db.execute("UPDATE models SET label = id")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="share a label"):
        value(db, "SELECT shape_evaluate('models')")
    db.execute("TRUNCATE models")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="share a label"):
        value(db, "SELECT shape_evaluate('models', 'models', 10)")


def test_the_default_beats_the_papers_and_reranking_adds_to_it(db, stock):
    first_tier = "SELECT first_tier FROM shape_evaluate(%s, rerank => %s, max_queries => 400)"
    scores = [
        value(db, first_tier, stock[r], n) for r, n in [("dsr", 0), (DEFAULT, 0), (DEFAULT, 200)]
    ]
    assert scores[0] + 0.05 < scores[1] < scores[2]


def test_classification_is_a_weighted_vote(db, table):
    distances, labels = table
    db.execute("CREATE VIEW reference AS SELECT * FROM models WHERE id < 250")
    known = np.array([n for n in range(250) if labels[n] is not None])
    for number in range(250, 300):
        nearest = known[np.argsort(distances[number, known])[:10]]
        votes = np.exp(-distances[number, nearest] / 0.06)
        totals = {label: votes[labels[nearest] == label].sum() for label in labels[nearest]}
        winner = max(totals, key=totals.get)
        share = totals[winner] / (votes.sum() + np.exp(-0.7 / 0.06))
        for query in ("%s::shape_descriptor", "shape_weighted(%s, '{3,1,1}')"):
            call = f"SELECT * FROM shape_classify({query}, 'reference')"
            found = db.execute(call, (descriptor(db, number),)).fetchone()
            assert found == (winner, pytest.approx(share, abs=1e-4))


def test_classification_needs_no_search_path_and_no_rows(db, table):
    query, name = descriptor(db, 1), value(db, "SELECT current_schema()") + ".models"
    call = "SELECT * FROM public.shape_classify(%s::public.shape_descriptor, %s, 1)"
    db.execute("SET search_path = ''")
    assert db.execute(call, (query, name)).fetchone() == (table[1][1], pytest.approx(1, abs=1e-4))
    db.execute(f"TRUNCATE {name}")
    assert db.execute(call, (query, name)).fetchone() == (None, 0)


def test_similarity_falls_with_distance(db, table):
    call = "SELECT shape_similarity(descriptor, {}) FROM models ORDER BY id"
    for query in ("%s::shape_descriptor", "shape_weighted(%s, '{30,10,10}')"):
        found = column(db, call.format(query), descriptor(db, 0))
        assert found == pytest.approx(10 ** -(table[0][0] ** 2), abs=1e-5)


def test_a_size_filter_keeps_the_index(db, table):
    search = """SELECT id FROM models
                WHERE shape_size(descriptor) BETWEEN 5 AND 50
                ORDER BY descriptor <-> %s::shape_descriptor LIMIT 3"""
    db.execute("SET enable_seqscan = off")
    assert "Order By:" in plan(db, search, descriptor(db, 0))
