"""Tables of deformed copies of some models, and queries from the others."""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from collection import BUILD, Connection, Model, load
from measure import Statement

CHUNK_ROWS = 10_000


@dataclass(frozen=True)
class Copies:
    originals: list[Model]
    others: list[Model]
    cache: Path

    @staticmethod
    def of(connection: Connection, models: list[Model], cache: Path) -> "Copies":
        connection.execute("DROP TABLE IF EXISTS originals")
        models = load(connection, "originals", models, "rsh")
        random.Random(0).shuffle(models)
        held_out = min(100, len(models) // 4)
        return Copies(models[held_out:], models[:held_out], cache)

    def chunk(self, recipe: str, first: int, end: int) -> Path:
        path = self.cache / f"{recipe}-{first}-{end}"
        if not path.exists():
            paths = b"".join(bytes(model.path) + b"\n" for model in self.originals)
            command = [f"{BUILD}/copies", recipe, str(first), str(end)]
            path.write_bytes(subprocess.check_output(command, input=paths))
        return path

    def fill(self, connection: Connection, table: str, recipe: str, rows: int) -> None:
        starts = range(0, rows, CHUNK_ROWS)
        one_core, cores = os.sched_getaffinity(0), os.cpu_count() or 1
        os.sched_setaffinity(0, range(cores))
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        with ThreadPoolExecutor(cores) as pool:
            paths = list(
                pool.map(lambda n: self.chunk(recipe, n, min(n + CHUNK_ROWS, rows)), starts)
            )
        os.sched_setaffinity(0, one_core)

        connection.execute(f"CREATE TABLE {table} (id int, descriptor shape_descriptor)")
        with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
            copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
            for path in paths:
                copy.write(path.read_bytes())
            copy.write(b"\xff\xff")
        connection.execute(f"VACUUM ANALYZE {table}")

    def queries(self, connection: Connection, recipe: str, form: str = "d") -> list[bytes]:
        """`form` makes a query of the descriptor `d`."""
        connection.execute("SELECT setseed(0)")
        select = Statement(connection, f"SELECT {form} FROM shape_extract($1, '{recipe}') d")
        return [select.run(model.path.read_bytes())[1][0] or b"" for model in self.others]
