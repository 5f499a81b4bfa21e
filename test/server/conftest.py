import itertools

import psycopg
import pytest
from collection import connect, generated, list_models, load
from support import OCTANTS, ROOT

numbers = itertools.count()


@pytest.fixture(scope="session")
def models():
    with generated(1200, seed=5) as folder:
        yield list_models(folder)


@pytest.fixture(scope="session")
def stock(models):
    """For each recipe, a table in the schema "public" that describes all the models."""
    tables = {"dsr": "stock_dsr", "dbf+sil+rsh": "stock_three", OCTANTS: "stock_octants"}
    with connect() as connection:
        for recipe, table in tables.items():
            connection.execute(f"DROP TABLE IF EXISTS {table}")
            load(connection, table, models, recipe)
    return tables


@pytest.fixture
def session():
    """Opens connections that share a schema of this test's own."""
    schema = f"test_{next(numbers)}"
    opened = []

    def open_connection(**options):
        opened.append(
            psycopg.connect(autocommit=True, options=f"-c search_path={schema},public", **options)
        )
        return opened[-1]

    with connect() as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    yield open_connection
    for connection in opened:
        connection.close()
    with connect() as connection:
        connection.execute(f"DROP SCHEMA {schema} CASCADE")


@pytest.fixture
def db(session):
    return session()


@pytest.fixture(scope="session")
def solid():
    return (ROOT / "test/meshes/reference.off").read_bytes()
