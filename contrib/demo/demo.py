"""Loads a folder of meshes, or generated shapes, indexes them and shows searches."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from collection import Connection, Model, add_views, connect, derived, generated, list_models, load

SHAPES = 400


def show(connection: Connection, title: str, query: str, *parameters: Any) -> None:
    start = time.perf_counter()
    cursor = connection.execute(query, parameters)
    elapsed = (time.perf_counter() - start) * 1000
    table = [[column.name for column in cursor.description or ()]]
    table += [[f"{v:.3f}" if isinstance(v, float) else str(v or "") for v in row] for row in cursor]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]

    print(f"\n{title}\n\n    {query.replace('%b', '$1')}\n")
    for row in table:
        print("    " + "  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"    ({elapsed:.1f} ms)")


def search(connection: Connection, query: Model, has_labels: bool) -> None:
    mesh = query.path.read_bytes()
    select = """SELECT name, label, descriptor <-> {} AS distance
    FROM models ORDER BY distance LIMIT 10"""

    show(connection, f"Models like {query.name}:", select.format("shape_extract(%b)"), mesh)
    show(
        connection,
        "The nearest 200, re-ranked by how they relate to each other:",
        """SELECT name, label, shape_similarity(descriptor, query) AS similarity
    FROM shape_extract(%b) query,
         LATERAL (SELECT * FROM models ORDER BY descriptor <-> query LIMIT 200) nearest
    ORDER BY shape_rerank(descriptor, query) OVER () LIMIT 10""",
        mesh,
    )
    if has_labels:
        title = "With each component weighted by how well it tells the labels apart:"
        show(connection, title, select.format("shape_adaptive(shape_extract(%b), 'models')"), mesh)
    show(
        connection,
        "What sets the nearest other model apart:",
        """SELECT kind, sum(share) AS share
    FROM shape_extract(%b) query,
         LATERAL (SELECT * FROM models ORDER BY descriptor <-> query OFFSET 1 LIMIT 1) other,
         shape_explain(descriptor, query)
    GROUP BY kind ORDER BY share DESC""",
        mesh,
    )


def main() -> None:
    with ExitStack() as stack:
        connection = stack.enter_context(connect())
        given = Path(sys.argv[1]).expanduser() if sys.argv[1:] else None
        folder = given or stack.enter_context(generated(SHAPES, 0))
        if not folder.is_dir():
            raise SystemExit(f"{folder} is not a folder.")

        start = time.perf_counter()
        models = load(connection, "models", list_models(folder))
        if not models:
            raise SystemExit(f"{folder} has no mesh that can be read.")
        connection.execute("CREATE INDEX ON models USING shape (descriptor); ANALYZE models")
        print(f"Loaded and indexed {len(models)} models in {time.perf_counter() - start:.1f} s.")

        query = next((model for model in models if model.label == "chair"), models[0])
        search(connection, query, any(model.label for model in models))

        print("\nRendering 42 views of each model, for scan search...")
        add_views(connection, "models", models)
        (scan,) = derived("turned-scan", [query])
        show(
            connection,
            f"Which model does this point cloud show? It is one side of {query.name}:",
            """SELECT name, label, views <~> bovw_scan(%b) AS divergence
    FROM models ORDER BY divergence LIMIT 10""",
            scan,
        )


if __name__ == "__main__":
    main()
