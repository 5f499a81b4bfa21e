"""Learns the built-in codebook from generated shapes, and writes its binary form.

Stored histograms can be compared only with those of the same codebook, so once released it must not
change.
"""

import sys
from pathlib import Path

from collection import connect, generated, list_models

SHAPES = 1000
SEED = 1


def main() -> None:
    with connect() as connection, generated(SHAPES, SEED) as folder:
        connection.execute("CREATE TEMP TABLE shapes (id serial, mesh bytea)")
        for model in list_models(folder):
            connection.execute("INSERT INTO shapes (mesh) VALUES (%b)", (model.path.read_bytes(),))
        train = "SELECT bovw_codebook_send(bovw_train(mesh ORDER BY id)) FROM shapes"
        Path(sys.argv[1]).write_bytes(connection.execute(train).fetchall()[0][0])


if __name__ == "__main__":
    main()
