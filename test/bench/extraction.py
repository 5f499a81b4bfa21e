"""What a descriptor and adaptive weights cost, beside what assimp takes only to import a file."""

import ctypes
import ctypes.util
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from statistics import mean

from collection import Connection, Model, derived, load
from measure import DEFAULT, OCTANTS, Statement, print_heading, print_row

PASSES = 2
REFERENCE_ROWS = 1000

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


def report_queries(connection: Connection, models: list[Model], recipe: str, cost: float) -> None:
    """`cost` is that of one extraction."""
    connection.execute("DROP TABLE IF EXISTS reference")
    copies = derived("deform", islice(cycle(models), REFERENCE_ROWS))
    connection.execute("CREATE TABLE reference (label text, descriptor shape_descriptor)")
    for model, copy in zip(cycle(models), copies, strict=False):
        insert = "INSERT INTO reference VALUES (%s, shape_extract(%b, %s))"
        connection.execute(insert, (model.label or "", copy, recipe))
    connection.execute("CREATE INDEX ON reference USING shape (descriptor); ANALYZE reference")
    select = Statement(connection, "SELECT descriptor FROM reference LIMIT 200")
    queries = [query for query in select.run()[1] if query]

    def measure(title: str, text: str, less: float = 0) -> float:
        statement = Statement(connection, text.replace("$1", "$1::shape_descriptor"))
        elapsed = min(mean(statement.run(query)[0] for query in queries) for _ in range(PASSES))
        print_row([title, f"{elapsed - less:.2f}", f"{(elapsed - less) / cost:.2f}"])
        return elapsed

    print_heading(f"With {REFERENCE_ROWS} rows of {recipe}", "ms", "/ extraction")
    weigh = "SELECT shape_adaptive($1, 'reference') IS NULL"
    connection.execute("SET shapesearch.reference_cache = 0")
    measure("shape_adaptive, with the reference cache off", weigh)
    connection.execute("RESET shapesearch.reference_cache")
    measure("shape_adaptive", weigh)
    measure("shape_classify", "SELECT shape_classify($1, 'reference')")
    nearest = "SELECT label FROM (SELECT * FROM reference ORDER BY descriptor <-> $1 LIMIT 200) n"
    rerank = f"{nearest} ORDER BY shape_rerank(descriptor, $1) OVER () LIMIT 10"
    measure("re-ranking those", rerank, less=measure("the nearest 200", nearest))


def report(connection: Connection, models: list[Model]) -> None:
    models = load(connection, "readable", models, "rsh")
    recipes = ("dsr", "dbf+sil+rsh", OCTANTS, "pan+pair", DEFAULT)
    calls = {recipe: f"shape_extract($1, '{recipe}')" for recipe in recipes}
    both = "shape_extract($1), bovw_extract($1)"
    times = {}

    print_heading(f"Extraction, mean of {len(models)} files", "ms", "/ assimp")
    baseline = best_mean(time_import, models)
    print_row(["assimp, import only", f"{baseline:.2f}", "1.00"])
    for call in ["shape_mesh_info($1)", *calls.values(), "bovw_extract($1)", both]:
        statement = Statement(connection, f"SELECT {call}")
        times[call] = best_mean(partial(time_statement, statement), models)
        print_row([call, f"{times[call]:.2f}", f"{times[call] / baseline:.2f}"])
    for recipe in (OCTANTS, DEFAULT):
        report_queries(connection, models, recipe, times[calls[recipe]])
