"""Usage: search.py LABEL FILE

Uploads a mesh, and prints a page of the nearest models with that label. It connects by the PG*
variables, and needs psycopg 3.
"""

import base64
import html
import sys
from pathlib import Path

import psycopg

SCHEMA = """
    CREATE EXTENSION IF NOT EXISTS pg_shapesearch;
    CREATE TABLE IF NOT EXISTS uploads (
        name text, label text, mesh bytea,
        descriptor shape_descriptor GENERATED ALWAYS AS (shape_extract(mesh)) STORED,
        thumbnail bytea GENERATED ALWAYS AS (shape_thumbnail(mesh)) STORED);
    CREATE INDEX IF NOT EXISTS uploads_shape ON uploads USING shape (descriptor)"""

SEARCH = """
    SELECT name, shape_similarity(descriptor, %(query)s::shape_descriptor), thumbnail
    FROM uploads WHERE label = %(label)s
    ORDER BY descriptor <-> %(query)s::shape_descriptor LIMIT 10"""


def main(label: str, file: Path) -> None:
    with psycopg.connect() as db:
        db.execute(SCHEMA)
        try:
            ((query,),) = db.execute(
                "INSERT INTO uploads VALUES (%s, %s, %s) RETURNING descriptor",
                (file.name, label, file.read_bytes()),
            )
        except (psycopg.DataError, psycopg.NotSupportedError) as error:
            sys.exit(f"{file}: {error.diag.message_detail}")

        print('<!doctype html><meta charset="utf-8">')
        for name, similarity, png in db.execute(SEARCH, {"query": query, "label": label}):
            print(f'<figure><img src="data:image/png;base64,{base64.b64encode(png).decode()}">')
            print(f"<figcaption>{html.escape(name)}: {similarity:.0%}</figcaption></figure>")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
