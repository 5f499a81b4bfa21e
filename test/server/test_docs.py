"""The manual's SQL examples run."""

import re

import pytest
from support import ROOT, SANDBOX


def statements(page):
    for block in re.findall(r"```sql\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        yield from block.split(";")[:-1]


@pytest.mark.parametrize(
    "page",
    ["docs/sql.md", "docs/recipes.md", "docs/labels.md", "docs/indexing.md", "docs/scans.md"],
)
def test_page(db, solid, page):
    def run(statement):
        statement = statement.replace("/srv/part.stl", str(SANDBOX / "part.off"))
        statement = statement.replace("EXTENSION", "EXTENSION IF NOT EXISTS")
        cursor = db.execute(statement.replace("$1", "%(mesh)b"), {"mesh": solid})
        assert cursor.description is None or cursor.fetchone()[0] is not None

    (SANDBOX / "part.off").write_bytes(solid)
    (SANDBOX / "part.off").chmod(0o644)
    for statement in statements("README.md"):
        run(statement)
    run("CREATE TABLE meshes AS SELECT $1 AS mesh")
    run("ALTER TABLE models ADD mesh bytea")
    run("INSERT INTO models SELECT 2, 'copy.stl', label, descriptor FROM models")
    run("UPDATE models SET mesh = $1")
    if page == "docs/indexing.md":
        run("DROP INDEX models_descriptor_idx")
    for statement in statements(page):
        run(statement)
