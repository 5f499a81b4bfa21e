"""Top-10 searches among deformed copies of the models, with and without the index."""

import os
import random
import struct
import subprocess
from itertools import cycle, islice
from statistics import mean

from collection import Connection, Model, connect, derived, load
from measure import DEFAULT, OCTANTS, Statement, print_heading, print_row

RECIPES = ("dsr", "dbf+sil+rsh", OCTANTS, DEFAULT)
PASSES = 3


def give_server_memory(rows: int) -> None:
    """Enough shared buffers for the largest table and its index, so that both plans run warm."""
    with connect() as connection:
        connection.execute(f"ALTER SYSTEM SET shared_buffers = '{256 + rows // 8}MB'")
        connection.execute("ALTER SYSTEM SET max_wal_size = '8GB'")
    restart = ["pg_ctl", "restart", "-s", "-w", "-D", "data", "-l", "server.log"]
    subprocess.run([os.environ["SANDBOX"] + "/as-server", *restart], check=True)


def fill_tables(connection: Connection, models: list[Model], rows: int) -> None:
    inserts = []
    for number, recipe in enumerate(RECIPES):
        connection.execute(f"CREATE TABLE copies_{number} (id serial, descriptor shape_descriptor)")
        insert = f"INSERT INTO copies_{number} (descriptor) VALUES (shape_extract($1, '{recipe}'))"
        inserts.append(Statement(connection, insert))
    for mesh in derived("deform", islice(cycle(models), rows)):
        for statement in inserts:
            statement.run(mesh)
    connection.execute("VACUUM ANALYZE")


def make_queries(
    connection: Connection, models: list[Model], recipe: str, weighted: bool
) -> list[bytes]:
    """Weighted queries scale each default weight by a random factor from 0.2 to 1.8."""
    query = "d"
    if weighted:
        query = """shape_weighted(d, (SELECT array_agg(default_weight * (0.2 + 1.6 * random()))
                                      FROM shape_components(d)))"""
    connection.execute("SELECT setseed(0)")
    select = Statement(connection, f"SELECT {query} FROM shape_extract($1, '{recipe}') d")
    return [select.run(model.path.read_bytes())[1][0] or b"" for model in models]


def time_searches(
    connection: Connection, search: str, queries: list[bytes], use_index: bool
) -> tuple[float, list[list[float]]]:
    connection.execute(f"SET enable_indexscan = {use_index}")
    statement = Statement(connection, search)
    passes = [[statement.run(query) for query in queries] for _ in range(PASSES)]
    connection.execute("RESET enable_indexscan")
    distances = [[struct.unpack(">d", cell or b"")[0] for cell in rows] for _, rows in passes[0]]
    return min(mean(elapsed for elapsed, _ in runs) for runs in passes), distances


def report(connection: Connection, models: list[Model], rows: int) -> None:
    models = load(connection, "originals", models, "rsh")
    random.Random(0).shuffle(models)
    held_out = min(100, len(models) // 4)
    fill_tables(connection, models[held_out:], rows)
    connection.execute("SET max_parallel_workers_per_gather = 0; SET jit = off")

    print_heading(f"Index on {rows} rows", "build ms", "index MB", "table MB")
    for number, recipe in enumerate(RECIPES):
        table = f"copies_{number}"
        build_ms, _ = Statement(
            connection, f"CREATE INDEX ON {table} USING shape (descriptor)"
        ).run()
        sizes = f"SELECT pg_indexes_size('{table}') / 1e6, pg_table_size('{table}') / 1e6"
        print_row(
            [recipe, *(f"{n:.0f}" for n in (build_ms, *connection.execute(sizes).fetchall()[0]))]
        )
    connection.execute("CHECKPOINT")

    print_heading(f"Top 10, mean of {held_out} other models", "index ms", "scan ms", "speed-up")
    for number, recipe in enumerate(RECIPES):
        for weighted in (False, True) if "+" in recipe else (False,):
            queries = make_queries(connection, models[:held_out], recipe, weighted)
            operand = "$1::shape_query" if weighted else "$1::shape_descriptor"
            search = f"SELECT descriptor <-> {operand} FROM copies_{number} ORDER BY 1 LIMIT 10"
            index_ms, found = time_searches(connection, search, queries, use_index=True)
            scan_ms, expected = time_searches(connection, search, queries, use_index=False)
            if found != expected:
                raise SystemExit(f"The index and the scan disagree for {recipe}.")
            title = recipe + (", random weights" if weighted else "")
            print_row([title, f"{index_ms:.3f}", f"{scan_ms:.2f}", f"{scan_ms / index_ms:.1f}"])
