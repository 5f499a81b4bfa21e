"""Values and their index survive a dump."""

import subprocess
from random import Random

import pytest
from support import DEFAULT, OCTANTS, VIEWS, check_searches, column, value


@pytest.mark.parametrize("recipe", [DEFAULT, OCTANTS, VIEWS])
def test_a_dump_and_binary_copy_keep_every_value(db, stock, recipe):
    db.execute(f"CREATE TABLE t AS SELECT id, descriptor FROM {stock[recipe]} WHERE id < 400")
    db.execute("CREATE INDEX ON t USING shape (descriptor)")
    values = "SELECT record_send(ROW(descriptor)) FROM t ORDER BY id"
    expected, schema = column(db, values), value(db, "SELECT current_schema()")

    dump = subprocess.run(["pg_dump", "-t", f"{schema}.t"], check=True, capture_output=True).stdout
    db.execute("DROP TABLE t")
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1"], input=dump, check=True)
    with db.cursor().copy("COPY t TO STDOUT (FORMAT binary)") as copy:
        data = b"".join(copy)
    db.execute("TRUNCATE t")
    with db.cursor().copy("COPY t FROM STDIN (FORMAT binary)") as copy:
        copy.write(data)

    assert column(db, values) == expected
    check_searches(db, "t", stock[recipe], Random(5), count=3)
