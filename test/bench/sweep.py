"""Every public call, on a tiny input and a huge one that no setting was chosen by."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

import client
from collection import Connection, connect, generated
from measure import Statement, print_heading, print_row
from reading import MILLION, write

BOX = b"""OFF 8 6 0\n0 0 0\n1 0 0\n1 2 0\n0 2 0\n0 0 4\n1 0 4\n1 2 4\n0 2 4
4 3 2 1 0\n4 4 5 6 7\n4 0 1 5 4\n4 1 2 6 5\n4 2 3 7 6\n4 3 0 4 7\n"""

MESH_CALLS = (
    "shape_mesh_info(a)",
    "shape_extract(a)",
    "shape_extract(a, 'dbf+sil+rsh:octants')",
    "bovw_extract(a)",
    "bovw_scan(a)",
    "shape_thumbnail(a)",
    "shape_thumbnail(a, 2048)",
    "shape_compare(a, b)",
    "bovw_train(a, 1000)",
)

# Of a row with a descriptor d and its text, a histogram h and its text, a query q and a scan s.
VALUE_CALLS = (
    "d <-> q",
    "d = q",
    "d <@ shape_within(q, 1)",
    "shape_similarity(d, q)",
    "shape_weights(shape_weighted(d, '{1,2,3}'))",
    "shape_size(d)",
    "shape_measures(d)",
    "shape_recipe(d)",
    "shape_vector(d)",
    "shape_components(d)",
    "shape_explain(d, q)",
    "d::text",
    "d_text::shape_descriptor",
    "shape_descriptor_send(d)",
    "h <~> s",
    "h = s",
    "bovw_match(h, s)",
    "bovw_hellinger(h, s)",
    "bovw_merge(h)",
    "bovw_views(h)",
    "bovw_words(h)",
    "h::text",
    "h_text::bovw_histogram",
    "bovw_histogram_send(h)",
)

TABLE_CALLS = (
    "shape_adaptive(q, '{0}')",
    "shape_classify(q, '{0}')",
    "shape_evaluate('{0}')",
    "shape_evaluate('{0}', '{0}', 200)",
    "shape_evaluate_labels('{0}')",
    "shape_duplicates('{0}')",
    "shape_index_check('{0}_descriptor_idx')",
    "shape_index_check('{0}_views_idx')",
)


def milliseconds(connection: Connection, query: str, runs: int) -> float:
    statement = Statement(connection, query)
    return min(statement.run()[0] for _ in range(runs))


def report_meshes(files: list[Path]) -> None:
    """Each call has a new connection, and each run other bytes, so that nothing is remembered."""
    print_heading("Milliseconds", "12 triangles", "a first call", "5 million")
    for call in MESH_CALLS:
        times = []
        for file, runs in zip(files, (9, 2), strict=True):
            with connect() as connection:
                bytes_of = (
                    f"pg_read_binary_file('{file}') || repeat(e'\\n', length($1::bytea))::bytea"
                )
                source = f"FROM (SELECT {bytes_of} AS a, {bytes_of} || '\\x0a' AS b OFFSET 0) files"
                fetch = Statement(
                    connection, f"SELECT length({'a || b' if ', b' in call else 'a'}) {source}"
                )
                statement = Statement(connection, f"SELECT {call} IS NULL {source}")
                less = min(fetch.run(b"")[0] for _ in range(runs))
                times.append([statement.run(bytes(run))[0] - less for run in range(runs)])
        print_row([call, *(f"{ms:.1f}" for ms in (median(times[0]), times[0][0], min(times[1])))])


def report_values(connection: Connection, scan: Path) -> None:
    connection.execute(
        """CREATE TABLE sample AS
           SELECT descriptor d, descriptor::text d_text, views h, views::text h_text FROM small;
           ALTER TABLE sample ADD q shape_descriptor, ADD s bovw_histogram"""
    )
    connection.execute(
        "UPDATE sample SET q = shape_extract(%(m)b), s = bovw_scan(%(m)b)", {"m": scan.read_bytes()}
    )
    ((rows,),) = connection.execute("SELECT count(*) FROM sample")

    print_heading("Stored values", "µs a row")
    for call in VALUE_CALLS:
        query = f"EXPLAIN (ANALYZE, TIMING off) SELECT {call} FROM sample"
        print_row([call, f"{1000 * milliseconds(connection, query, 3) / rows:.2f}"])
    for form in ("text", "binary"):
        path = f"{os.environ['SANDBOX']}/copied"
        connection.execute("CREATE TEMP TABLE target AS SELECT d, h FROM sample LIMIT 0")
        for command in ("sample (d, h) TO", "target FROM"):
            elapsed = milliseconds(connection, f"COPY {command} '{path}' (FORMAT {form})", 3)
            print_row([f"COPY {command}, {form}", f"{1000 * elapsed / rows:.2f}"])
        connection.execute("DROP TABLE target")


def report_tables(connection: Connection, files: list[Path]) -> None:
    print_heading("Milliseconds", "200 models", "10,000")
    for call in TABLE_CALLS:
        queries = [
            f"SELECT count(c) FROM (SELECT q FROM sample LIMIT 1) q, {call.format(t)} c"
            for t in ("small", "large")
        ]
        print_row([call.format("t"), *(f"{milliseconds(connection, q, 2):.1f}" for q in queries)])

    page = ["--html", str(files[0].with_name("page.html"))]
    box, ring = map(str, files)
    for title, *arguments in [
        ["search", "search", box],
        ["search --rerank --html", "search", box, "--rerank", *page],
        ["search --scan", "search", box, "--scan"],
        ["search, with 5 million triangles", "search", ring],
        ["duplicates", "duplicates"],
        ["evaluate --html", "evaluate", *page],
    ]:
        times = []
        for table in ("small", "large"):
            start = time.perf_counter()
            subprocess.run(
                ["shapesearch", "-qt", table, *arguments], check=True, capture_output=True
            )
            times.append(1000 * (time.perf_counter() - start))
        print_row([f"shapesearch {title}", *(f"{ms:.0f}" for ms in times)])


def report() -> None:
    """On all cores, with the default settings."""
    one_core = os.sched_getaffinity(0)
    os.sched_setaffinity(0, range(os.cpu_count() or 1))
    files = [Path(os.environ["SANDBOX"], name) for name in ("box.off", "ring.stl")]
    for file, mesh in zip(files, (BOX, write("binary.stl", 5 * MILLION)), strict=True):
        file.write_bytes(mesh)
        file.chmod(0o644)

    report_meshes(files)
    with (
        generated(200, seed=31) as small,
        generated(10_000, seed=32) as large,
        connect() as connection,
    ):
        client.run("load", small, "-t", "small")
        client.run("load", large, "-t", "large")
        report_values(connection, files[0])
        report_tables(connection, files)
    os.sched_setaffinity(0, one_core)
