"""The descriptor index beside pgvector's HNSW, on the same vectors in the same server."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from collection import Connection
from copies import Copies
from measure import Statement, connect_on_one_core, has_pgvector, print_heading, print_row
from searching import ON_ALL_CORES, restart_server

RECIPE = "dbf+sil+rsh"
RECALL = 0.99
EFFORTS = (10, 20, 30, 40, 50, 60, 80, 100, 120, 150, 200, 250, 300, 400, 600, 1000)
PASSES = 5
INSERTS = 1000


@dataclass
class Side:
    table: str
    operator: str
    method: str
    effort: str
    queries: list[bytes]
    settings: str = ""

    def search(self, query: str = "$1", where: str = "true", limit: int = 10) -> str:
        order = f"descriptor {self.operator} {query}"
        return f"SELECT id FROM {self.table} WHERE {where} ORDER BY {order} LIMIT {limit}"


Rows = list[list[bytes | None]]


def scalar(connection: Connection, query: str) -> Any:
    return connection.execute(query).fetchall()[0][0]


def run(connection: Connection, text: str, queries: list[bytes], passes: int) -> tuple[float, Rows]:
    statement = Statement(connection, text)
    runs = [[statement.run(query) for query in queries] for _ in range(passes)]
    return min(mean(ms for ms, _ in each) for each in runs), [rows for _, rows in runs[0]]


def recall(found: Rows, expected: Rows) -> float:
    return mean(len(set(a) & set(b)) / max(len(b), 1) for a, b in zip(found, expected, strict=True))


def compare(title: str, ours: float, theirs: float, note: str = "") -> None:
    print_row([title, f"{ours:.4g}", f"{theirs:.4g}", f"{theirs / ours:.1f}", note])


def private_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1000


def build(side: Side, workers: int, memory: str) -> tuple[float, float]:
    """The seconds that it takes, and the most memory that it adds to its process."""
    with connect_on_one_core() as connection, ThreadPoolExecutor() as pool:
        connection.execute(
            f"""DROP INDEX IF EXISTS {side.table}_index; CHECKPOINT;
                SET maintenance_work_mem = '{memory}';
                SET max_parallel_maintenance_workers = {workers}"""
        )
        if workers:
            os.sched_setaffinity(connection.info.backend_pid, range(os.cpu_count() or 1))
        create = f"CREATE INDEX {side.table}_index ON {side.table} USING {side.method}"
        sizes = [private_megabytes(connection.info.backend_pid)]
        start, job = time.perf_counter(), pool.submit(connection.execute, create)
        while not job.done():
            sizes.append(private_megabytes(connection.info.backend_pid))
            time.sleep(0.01)
        job.result()
        return time.perf_counter() - start, max(sizes) - sizes[0]


def tune(connection: Connection, side: Side, expected: Rows) -> tuple[float, str]:
    """Sets the least effort that reaches the recall."""
    for effort in EFFORTS:
        side.settings = f"SET {side.effort} = {effort}"
        connection.execute(side.settings)
        reached = recall(run(connection, side.search(), side.queries, 1)[1], expected)
        if reached >= RECALL:
            break
    return run(connection, side.search(), side.queries, PASSES)[0], f"{effort}: {reached:.3f}"


def cold(side: Side) -> float:
    """The first query after the server and the kernel have dropped their caches."""
    times = []
    for query in side.queries[:5]:
        restart_server()
        for path in Path(os.environ["SANDBOX"], "data/base").glob("*/*"):
            if path.stat().st_size > 1e7:
                with open(path, "rb") as file:
                    os.fsync(file.fileno())
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        with connect_on_one_core() as connection:
            connection.execute(side.settings)
            times.append(Statement(connection, side.search()).run(query)[0])
    return mean(times)


def eight_clients(side: Side) -> float:
    """Milliseconds of wall time for each query."""
    query = f"(SELECT descriptor FROM {side.table}_queries WHERE id = :id)"
    script = f"\\set id random(1, {len(side.queries)})\n{side.search(query)}"
    options = side.settings.replace("SET ", "-c ").replace(" = ", "=").replace(";", "")
    output = subprocess.check_output(
        [
            *ON_ALL_CORES,
            "pgbench",
            "-n",
            "-c",
            "8",
            "-j",
            "2",
            "-T",
            "8",
            "-M",
            "prepared",
            "-f",
            "-",
        ],
        input=script,
        env=os.environ | {"PGOPTIONS": options},
        text=True,
    )
    return 1000 / float(re.findall(r"tps = ([\d.]+)", output)[0])


def report_workloads(connection: Connection, sides: list[Side]) -> None:
    """HNSW keeps its effort, and may scan on to fill the LIMIT. Ours is exact."""
    connection.execute("SET hnsw.iterative_scan = strict_order; SET shapesearch.probes = 0")
    join = """SELECT n.id FROM (SELECT * FROM {} WHERE id < 100 LIMIT 100) m, LATERAL ({}) n
              WHERE coalesce($1, m.descriptor) IS NOT NULL"""
    workloads: dict[str, Callable[[Side], str]] = {
        "a filter that keeps 10%": lambda side: side.search(where="mod(hashint4(id), 10) = 0"),
        "a filter that keeps 0.1%": lambda side: side.search(where="mod(hashint4(id), 1000) = 0"),
        "LIMIT 1000": lambda side: side.search(limit=1000),
        "a LATERAL self-join of 100 rows": lambda side: join.format(
            side.table, side.search("m.descriptor")
        ),
    }
    for title, text in workloads.items():
        (ours, expected), (theirs, found) = (
            run(connection, text(side), side.queries[:20], 2) for side in sides
        )
        compare(f"{title}, ms", ours, theirs, f"{recall(found, expected):.3f}")


def report_inserts(connection: Connection, sides: list[Side], rows: int) -> None:
    def time_inserts(side: Side) -> float:
        select = f"SELECT descriptor FROM fresh_{side.table}"
        insert = f"INSERT INTO {side.table} VALUES ({rows}, $1)"
        with connection.transaction(force_rollback=True):
            return run(
                connection, insert, [v or b"" for v in Statement(connection, select).run()[1]], 1
            )[0]

    connection.execute("CHECKPOINT")
    compare("an insert, ms", time_inserts(sides[0]), time_inserts(sides[1]))


def report_filled(connection: Connection, ours: Side) -> None:
    connection.execute(
        """CREATE TABLE filled (LIKE ours); CREATE INDEX ON filled USING shape (descriptor);
           INSERT INTO filled TABLE ours; ANALYZE filled; CHECKPOINT"""
    )
    searches = [ours.search().replace("ours", "filled"), ours.search()]
    filled, built = (run(connection, search, ours.queries, PASSES)[0] for search in searches)
    print_row(
        ["top 10 after filling an empty index, ms", f"{filled:.4g}", "", f"{filled / built:.2f}"]
    )
    connection.execute("DROP TABLE filled")


def prepare(connection: Connection, copies: Copies, rows: int) -> list[Side]:
    copies.fill(connection, "ours", RECIPE, rows + INSERTS)
    dimensions = scalar(
        connection, "SELECT cardinality(shape_vector(descriptor)) FROM ours LIMIT 1"
    )
    connection.execute(
        f"""CREATE EXTENSION IF NOT EXISTS vector;
            CREATE TABLE fresh_ours AS SELECT * FROM ours WHERE id >= {rows};
            DELETE FROM ours WHERE id >= {rows};
            CREATE TABLE ours_queries (id serial PRIMARY KEY, descriptor shape_descriptor)"""
    )
    queries = copies.queries(connection, RECIPE)
    run(connection, "INSERT INTO ours_queries VALUES (DEFAULT, $1)", queries, 1)
    for table in ("ours", "fresh_ours", "ours_queries"):
        name = table.replace("ours", "theirs")
        connection.execute(
            f"""CREATE TABLE {name} (id int, descriptor vector({dimensions}));
                ALTER TABLE {name} ALTER descriptor SET STORAGE plain;
                INSERT INTO {name} SELECT id, shape_vector(descriptor) FROM {table}"""
        )
    connection.execute("ALTER TABLE theirs_queries ADD PRIMARY KEY (id)")
    connection.execute("VACUUM ANALYZE")
    vectors = copies.queries(connection, RECIPE, "shape_vector(d)::vector")
    return [
        Side("ours", "<->", "shape (descriptor)", "shapesearch.probes", queries),
        Side("theirs", "<+>", "hnsw (descriptor vector_l1_ops)", "hnsw.ef_search", vectors),
    ]


def report(copies: Copies, rows: int) -> None:
    with connect_on_one_core() as connection:
        if not has_pgvector(connection):
            return
        ours, theirs = sides = prepare(connection, copies, rows)
        print_heading(f"{rows} rows of {RECIPE}", "ours", "pgvector", "ratio", "recall")
        scan_ms, _ = run(connection, theirs.search(), theirs.queries[:5], 2)

        print_row(["build with one more process, s", f"{build(ours, 1, '64MB')[0]:.3g}"])
        builds = build(ours, 0, "64MB"), build(theirs, 0, f"{64 + rows // 200}MB")
        compare("build, s", builds[0][0], builds[1][0])
        compare("its memory, MB", builds[0][1], builds[1][1])
        sizes = [scalar(connection, f"SELECT pg_indexes_size('{s.table}') / 1e6") for s in sides]
        compare("index, MB", float(sizes[0]), float(sizes[1]))

        connection.execute("CHECKPOINT")
        exact_ms, expected = run(connection, ours.search(), ours.queries, PASSES)
        compare("top 10, both exact, ms", exact_ms, scan_ms)
        hnsw_ms, note = tune(connection, theirs, expected)
        compare("top 10, exact beside HNSW, ms", exact_ms, hnsw_ms, note)
        limited_ms, note = tune(connection, ours, expected)
        compare("top 10, with probes beside HNSW, ms", limited_ms, hnsw_ms, note)
        report_workloads(connection, sides)
        if rows <= 200_000:
            report_filled(connection, ours)
        limited, ours.settings = eight_clients(ours), "SET shapesearch.probes = 0"
        peer = eight_clients(theirs)
        compare("8 clients, ms of wall time a query", eight_clients(ours), peer)
        compare("the same, with probes", limited, peer)
        report_inserts(connection, sides, rows)
    compare("top 10 from cold caches, ms", cold(ours), cold(theirs))
