"""What a descriptor and adaptive weights cost, beside what assimp takes only to import a file."""

import ctypes
import ctypes.util
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from statistics import mean

from collection import Connection, Model, load
from measure import Statement, print_heading, print_row

PASSES = 3
REFERENCE_ROWS = 1000
OCTANTS = "dbf+sil+rsh:octants"

assimp = ctypes.CDLL(ctypes.util.find_library("assimp"))
assimp.aiImportFileFromMemory.restype = ctypes.c_void_p


def time_import(mesh: bytes, model: Model) -> float:
    """From memory, with the format given and no post-processing: assimp's quickest."""
    hint = model.path.suffix[1:].encode()
    start = time.perf_counter()
    scene = assimp.aiImportFileFromMemory(mesh, len(mesh), 0, hint)
    elapsed = time.perf_counter() - start
    assimp.aiReleaseImport(ctypes.c_void_p(scene))
    return elapsed * 1000


def time_statement(statement: Statement, mesh: bytes, model: Model) -> float:
    return statement.run(mesh)[0]


def best_mean(timer: Callable[[bytes, Model], float], models: list[Model]) -> float:
    return min(
        mean(timer(model.path.read_bytes(), model) for model in models) for _ in range(PASSES)
    )


def report_adaptive(connection: Connection, extraction_ms: float) -> None:
    select = Statement(connection, "SELECT descriptor FROM reference LIMIT 200")
    queries = [query for query in select.run()[1] if query]
    weigh = Statement(connection, "SELECT shape_adaptive($1, 'reference') IS NULL")

    print_heading(f"Adaptive weights from {REFERENCE_ROWS} rows", "ms", "/ extraction")
    for title, cache in [("with the reference cache off", "0"), ("by default", "DEFAULT")]:
        connection.execute(f"SET shapesearch.reference_cache = {cache}")
        elapsed = min(mean(weigh.run(query)[0] for query in queries) for _ in range(PASSES))
        print_row([title, f"{elapsed:.2f}", f"{elapsed / extraction_ms:.2f}"])


def report(connection: Connection, models: list[Model]) -> None:
    models = load(connection, "readable", models, "rsh")
    load(connection, "reference", list(islice(cycle(models), REFERENCE_ROWS)), OCTANTS)

    print_heading(f"Extraction, mean of {len(models)} files", "ms", "/ assimp")
    baseline = best_mean(time_import, models)
    print_row(["assimp, import only", f"{baseline:.2f}", "1.00"])
    for call in ["shape_mesh_info($1)"] + [
        f"shape_extract($1, '{recipe}')" for recipe in ("dsr", "dbf+sil+rsh", OCTANTS)
    ]:
        elapsed = best_mean(
            partial(time_statement, Statement(connection, f"SELECT {call}")), models
        )
        print_row([call, f"{elapsed:.2f}", f"{elapsed / baseline:.2f}"])
    report_adaptive(connection, elapsed)
