"""Usage: golden.py FOLDER

Records values and indexes as this build stores them. Run it once for each new format version, under
contrib/sandbox/with-server. What is already recorded must never change.
"""

import json
import lzma
import re
import sys
from pathlib import Path
from random import Random

from collection import connect, generated, list_models
from support import SANDBOX, value

BOOK = "(SELECT text::bovw_codebook FROM golden WHERE name = 'codebook')"
RECIPES = ["vlad+pan+pair", "dbf+sil+rsh", "dsr", "rsh+pair:octants"]

# How each value is made from the meshes `a` and `b`.
VALUES = {
    **{
        f"{recipe} {mesh}": f"shape_extract({mesh}, '{recipe}')"
        for recipe in RECIPES
        for mesh in "ab"
    },
    "default": "shape_extract(a)",
    "query": "shape_weighted(shape_extract(b), '{0.1,2,1e-9}')",
    "codebook": "(SELECT bovw_train(a, 200, 6, 'dense', 100, 1.5) FROM meshes)",
    "own views a": f"bovw_extract(a, {BOOK})",
    "own views b": f"bovw_extract(b, {BOOK})",
    "first view": "(SELECT histogram FROM bovw_views(bovw_extract(a)) WHERE view = 1)",
    "last view": "(SELECT histogram FROM bovw_views(bovw_extract(a)) WHERE view = 42)",
    "scan": "bovw_scan(b)",
}

DISTANCES = [
    *((f"{recipe} a", "<->", f"{recipe} b") for recipe in RECIPES),
    ("default", "<->", "query"),
    ("own views a", "<~>", "own views b"),
    ("first view", "<~>", "scan"),
]

# The value that each table's rows are variants of, and how many it has: enough for several leaves.
INDEXES = {
    "learned": ("default", 80),
    "coded_twice": ("dbf+sil+rsh a", 150),
    "inverted": ("own views a", 30),
}


def prepare(db, folder):
    """The casts show the bytes on disk."""
    for name in ("shape_descriptor", "shape_query", "bovw_histogram", "bovw_codebook"):
        db.execute(f"CREATE CAST ({name} AS bytea) WITHOUT FUNCTION")
        db.execute(f"CREATE CAST (bytea AS {name}) WITHOUT FUNCTION")
    db.execute("CREATE TABLE golden (name text, text text)")
    db.execute(
        "CREATE TABLE meshes AS SELECT %b AS a, %b AS b",
        [(folder / f"{mesh}.ply").read_bytes() for mesh in "ab"],
    )


def distance(db, values, left, operator, right):
    a, b = values[left], values[right]
    return value(db, f"SELECT %s::{a['type']} {operator} %s::{b['type']}", a["text"], b["text"])


def variant(text, number):
    """Rotates the numbers of a descriptor, or the words of a histogram."""
    if ":" in text.partition("[")[2]:
        words = int(text.split()[2])
        return re.sub(r"(\d+):", lambda word: f"{(int(word[1]) + number) % words}:", text)

    def rotate(component):
        items, cut = component[1].split(","), int(Random(number).random() * 60)
        return f"[{','.join(items[cut:] + items[:cut])}]"

    return re.sub(r"\[(.*?)]", rotate, text)


def fill(db, table, original, count):
    """In the same order as when it was recorded, so that each row has the same place."""
    db.execute(f"CREATE TABLE {table} (id int, v {original['type']})")
    for number in range(count):
        db.execute(
            f"INSERT INTO {table} VALUES (%s, %s)", (number, variant(original["text"], number))
        )
    db.execute(f"CREATE INDEX {table}_index ON {table} USING shape (v); CHECKPOINT")
    return value(db, f"SELECT pg_relation_filepath('{table}_index')")


def record(folder):
    folder.mkdir()
    with generated(40, seed=1) as shapes:
        labelled = {model.label: model.path for model in list_models(shapes)}
        (folder / "a.ply").write_bytes(labelled["chair"].read_bytes())
        (folder / "b.ply").write_bytes(labelled["nut"].read_bytes())

    db, values = connect(), {}
    prepare(db, folder)
    for name, expression in VALUES.items():
        kind = value(db, f"SELECT pg_typeof({expression})::text FROM meshes")
        made = f"(SELECT {expression} FROM meshes) made (v)"
        forms = f"SELECT v::text, {kind}_send(v), v::bytea FROM {made}"
        text, binary, stored = db.execute(forms).fetchone()
        db.execute("INSERT INTO golden VALUES (%s, %s)", (name, text))
        values[name] = {
            "type": kind,
            "made": expression,
            "text": text,
            "binary": binary.hex(),
            "stored": stored.hex(),
        }
    for table, (name, count) in INDEXES.items():
        index = SANDBOX / "data" / fill(db, table, values[name], count)
        (folder / f"{table}.index.xz").write_bytes(lzma.compress(index.read_bytes()))

    distances = [[*pair, distance(db, values, *pair)] for pair in DISTANCES]
    record = {"values": values, "distances": distances, "indexes": INDEXES}
    (folder / "record.json").write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
