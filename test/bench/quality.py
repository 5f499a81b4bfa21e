"""First tier: with each labelled model as the query, how many of its class come first."""

from collection import Connection, Model, generated, list_models, load
from measure import print_heading, print_row

OCTANTS = "dbf+sil+rsh:octants"
STATIC = "q.descriptor"

FIRST_TIER = """
    SELECT count(*) FILTER (WHERE label = q_label)::float8 / max(others)
    FROM (
        SELECT m.label, q.label AS q_label, q.others
        FROM (SELECT *, (SELECT count(*) - 1 FROM models WHERE label = q.label) AS others
              FROM models q WHERE id = %s) q,
             LATERAL (SELECT label FROM models WHERE id <> q.id
                      ORDER BY descriptor <-> {query} LIMIT q.others) m
    ) nearest
"""


def first_tier(connection: Connection, query: str) -> float:
    ids = connection.execute("SELECT id FROM models WHERE label IS NOT NULL").fetchall()
    scores = []
    for (model,) in ids:
        connection.execute("SELECT set_config('bench.query', %s, false)", (str(model),))
        scores += [row[0] for row in connection.execute(FIRST_TIER.format(query=query), (model,))]
    scores = [score for score in scores if score is not None]
    return 100 * float(sum(scores)) / len(scores)


def reload(connection: Connection, models: list[Model], recipe: str) -> None:
    connection.execute("DROP TABLE IF EXISTS models CASCADE")
    load(connection, "models", models, recipe)
    connection.execute("CREATE INDEX ON models USING shape (descriptor)")
    connection.execute("ANALYZE models")


def report_adaptive(connection: Connection) -> None:
    connection.execute(
        """
        CREATE VIEW all_but_query AS
            SELECT * FROM models WHERE id <> current_setting('bench.query')::int;
        CREATE VIEW other_classes AS SELECT * FROM models
            WHERE label <> (SELECT label FROM models WHERE id = current_setting('bench.query')::int)
        """
    )
    with generated(1000, seed=3) as folder:
        load(connection, "generated_shapes", list_models(folder), OCTANTS)
    for title, arguments in [
        ("the query in the reference", "'models'"),
        ("the query left out", "'all_but_query'"),
        ("the query's class left out", "'other_classes'"),
        ("the same, with no caution", "'other_classes', caution => 0"),
        ("generated shapes as the reference", "'generated_shapes'"),
    ]:
        score = first_tier(connection, f"shape_adaptive(q.descriptor, {arguments})")
        print_row([f"adaptive, {title}", f"{score:.1f}"])


def report(connection: Connection, models: list[Model]) -> None:
    labels = [model.label for model in models if model.label]
    if len(set(labels)) == len(labels):
        print("\nNo two models share a label, so quality cannot be measured.")
        return
    print_heading(f"Quality on {len(models)} models", "first tier")
    for recipe in ["rsh", "sil", "dbf", "dsr", "dbf+sil+rsh", OCTANTS]:
        reload(connection, models, recipe)
        print_row([recipe, f"{first_tier(connection, STATIC):.1f}"])
    report_adaptive(connection)
