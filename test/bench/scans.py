"""How well a scan finds its model, by default and in the experiments of Ohbuchi and Furuya."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from collection import Connection, Model, derived, generated, list_models, load
from measure import Statement, print_heading, print_row

DEFAULT = {"words": 60000, "views": 42, "sampling": "'dense'", "samples": 1200, "scale_weight": 1.5}
EXPERIMENTS: dict[str, list[object]] = {
    "sampling": ["'grid'", "'mixed'", "'interest'"],
    "samples": [300, 3600],
    "scale_weight": [0.5, 4, 12],
    "views": [6, 20, 80],
    "words": [1000, 10000, 30000],
}


def fill(connection: Connection, models: list[Model], codebook: str) -> float:
    """Returns the mean milliseconds for a model."""
    connection.execute(
        "DROP TABLE IF EXISTS seen; CREATE TABLE seen (id int, views bovw_histogram)"
    )
    insert = Statement(connection, f"INSERT INTO seen VALUES ($1, bovw_extract($2{codebook}))")
    times = [insert.run(i.to_bytes(4), m.path.read_bytes())[0] for i, m in enumerate(models)]
    connection.execute("CREATE INDEX ON seen USING shape (views); ANALYZE seen")
    return mean(times)


def score(
    connection: Connection, models: list[Model], scans: Iterable[bytes | None], codebook: str
) -> list[str]:
    """Source first, first tier with the source left out, and the time of a whole search."""
    sizes = Counter(model.label for model in models)
    select = f"SELECT id FROM seen ORDER BY views <~> bovw_scan($1{codebook}) LIMIT $2::int"
    search = Statement(connection, select)
    firsts, tiers, times = [], [], []
    for source, (model, scan) in enumerate(zip(models, scans, strict=True)):
        if scan is None:
            continue
        size = sizes[model.label] if model.label else 1
        try:
            elapsed, cells = search.run(scan, size.to_bytes(4))
            times.append(elapsed)
        except RuntimeError:
            cells = []
        ids = [int.from_bytes(cell or b"") for cell in cells]
        firsts.append(ids[:1] == [source])
        others = [models[i].label for i in ids if i != source][: size - 1]
        if size > 1:
            tiers.append(others.count(model.label) / (size - 1))
    return [f"{100 * mean(firsts):.1f}", f"{100 * mean(tiers or [0]):.1f}", f"{mean(times):.1f}"]


def scan_sets(models: list[Model], folders: list[Path]) -> dict[str, Iterable[bytes | None]]:
    def read(folder: Path) -> Iterable[bytes | None]:
        files = {path.stem: path for path in folder.iterdir()}
        return (files[m.path.stem].read_bytes() if m.path.stem in files else None for m in models)

    return {folder.name: read(folder) for folder in folders} | {
        "the project's scanner": derived("scan", models),
        "the same, in any pose": derived("turned-scan", models),
    }


def readable(connection: Connection, models: list[Model]) -> list[Model]:
    connection.execute("DROP TABLE IF EXISTS readable")
    return load(connection, "readable", models, "rsh")


def report(connection: Connection, models: list[Model], folders: list[Path]) -> None:
    models = readable(connection, models)
    elapsed = fill(connection, models, "")
    print_heading(f"Scans of {len(models)} models", "source first", "first tier", "ms")
    for title, scans in scan_sets(models, folders).items():
        print_row([title, *score(connection, models, scans, "")])
    print(f"bovw_extract and INSERT take {elapsed:.1f} ms for a model.")


def report_paper(connection: Connection, models: list[Model], folders: list[Path]) -> None:
    """Changes one setting at a time, and uses the first set of scans."""
    models = readable(connection, models)
    connection.execute("CREATE TABLE lessons (mesh bytea); CREATE TABLE book (c bovw_codebook)")
    with generated(200, seed=1) as folder:
        for model in list_models(folder):
            connection.execute("INSERT INTO lessons VALUES (%b)", (model.path.read_bytes(),))

    print_heading("The paper's experiments", "source first", "first tier", "ms")
    changes: list[dict[str, object]] = [{}]
    changes += [{name: value} for name, values in EXPERIMENTS.items() for value in values]
    for change in changes:
        settings = ", ".join(map(str, (DEFAULT | change).values()))
        connection.execute("TRUNCATE book")
        connection.execute(f"INSERT INTO book SELECT bovw_train(mesh, {settings}) FROM lessons")
        fill(connection, models, ", (TABLE book)")
        scans = next(iter(scan_sets(models, folders).values()))
        title = ", ".join(f"{name} = {value}" for name, value in change.items()) or "defaults"
        print_row([title, *score(connection, models, scans, ", (TABLE book)")])
