"""The index under concurrent change, crashes, replication and a dump."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random
from threading import Event

import psycopg
import pytest
from support import (
    OCTANTS,
    SANDBOX,
    VIEWS,
    as_server,
    check_searches,
    column,
    compare_plans,
    pg_ctl,
    value,
    wait_until,
)

INDEX = "CREATE INDEX {} t_shape ON t USING shape (descriptor)"


def churn(connection, source, seed, stop):
    random = Random(seed)
    while not stop.is_set():
        some = f"mod(id, 97) = {random.randrange(97)}"
        change = random.choice(
            [
                f"INSERT INTO t (descriptor) SELECT descriptor FROM {source} WHERE {some}",
                "INSERT INTO t (descriptor) VALUES (NULL)",
                f"UPDATE t SET id = DEFAULT WHERE {some}",
                f"DELETE FROM t WHERE {some}",
                "VACUUM (SKIP_LOCKED) t",
            ]
        )
        with suppress(psycopg.errors.DeadlockDetected):
            connection.execute(change)


@contextmanager
def churning(session, source, expect_crash=False):
    """Two sessions change the table at random until the block ends."""
    stop = Event()
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(churn, session(), source, seed, stop) for seed in range(2)]
        try:
            yield
        finally:
            stop.set()
    for job in jobs:
        assert job.exception() is None or expect_crash


def create(db, source):
    db.execute(f"CREATE TABLE t AS SELECT descriptor FROM {source} WHERE false")
    db.execute("ALTER TABLE t ADD id serial UNIQUE")
    db.execute(f"INSERT INTO t (descriptor) SELECT descriptor FROM {source} WHERE id < 400")


def wait_for_rows(db, count):
    goal = value(db, "SELECT last_value FROM t_id_seq") + count
    wait_until(lambda: value(db, "SELECT last_value FROM t_id_seq") > goal)


def check_in_one_snapshot(db, source, random, count):
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        check_searches(db, "t", source, random, count)


@pytest.mark.parametrize("recipe", ["dsr", OCTANTS, VIEWS])
def test_concurrent_builds_writes_and_scans(session, db, stock, recipe):
    source, random = stock[recipe], Random(1)
    create(db, source)
    with churning(session, source):
        for build in (INDEX.format("CONCURRENTLY"), "REINDEX INDEX CONCURRENTLY t_shape"):
            wait_for_rows(db, 100)
            db.execute(build)
            for _ in range(10):
                check_in_one_snapshot(db, source, random, 3)
    check_searches(db, "t", source, random)


@pytest.mark.parametrize("recipe", ["dsr", OCTANTS, VIEWS])
def test_crashes_in_mid_write(session, db, stock, recipe):
    source, random = stock[recipe], Random(2)
    create(db, source)
    db.execute(INDEX.format(""))
    for turn in range(3):
        with churning(session, source, expect_crash=True):
            wait_for_rows(db, 300)
            if turn == 1:
                db.execute("CHECKPOINT")
                wait_for_rows(db, 100)
            pg_ctl("restart", "-m", "immediate")
        db = session()
        check_searches(db, "t", source, random)


def test_an_unlogged_index_is_empty_after_a_crash(session, db, stock):
    db.execute(f"CREATE UNLOGGED TABLE t AS TABLE {stock['dsr']}")
    db.execute(INDEX.format(""))
    pg_ctl("restart", "-m", "immediate")
    db = session()
    db.execute(f"INSERT INTO t SELECT * FROM {stock['dsr']} WHERE id < 300")
    check_searches(db, "t", stock["dsr"], Random(3))


@pytest.mark.parametrize("recipe", ["dbf+sil+rsh", VIEWS])
def test_a_standby_answers_during_writes_and_after_promotion(session, db, stock, recipe):
    source, random = stock[recipe], Random(4)
    as_server("pg_basebackup", "-D", "standby", "-R", "-c", "fast", "--no-sync")
    pg_ctl("start", "-o", "-p 5433 -c max_standby_streaming_delay=-1", folder="standby")
    try:
        # Replay then also compares each page with the primary's.
        db.execute("ALTER SYSTEM SET wal_consistency_checking = generic")
        db.execute("SELECT pg_reload_conf()")
        standby = session(port=5433)

        def catch_up():
            position = value(db, "SELECT pg_current_wal_lsn()")
            wait_until(lambda: value(standby, "SELECT pg_last_wal_replay_lsn() >= %s", position))

        create(db, source)
        db.execute(INDEX.format(""))
        catch_up()
        with churning(session, source):
            for _ in range(8):
                wait_for_rows(db, 50)
                check_in_one_snapshot(standby, source, random, 2)
        catch_up()
        pg_ctl("promote", folder="standby")
        standby.execute(f"INSERT INTO t (descriptor) SELECT descriptor FROM {source}")
        check_searches(standby, "t", source, random)
    finally:
        pg_ctl("stop", "-m", "immediate", folder="standby")
        shutil.rmtree(SANDBOX / "standby")
        db.execute("ALTER SYSTEM RESET wal_consistency_checking")
        db.execute("SELECT pg_reload_conf()")


@pytest.mark.parametrize("recipe", [OCTANTS, VIEWS])
def test_a_dump_and_binary_copy_keep_every_value(db, stock, recipe):
    create(db, stock[recipe])
    db.execute(INDEX.format(""))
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


def test_a_search_that_merges_overtake_resumes(session, db, stock):
    """A query of 42 views is slow enough for the runs that it reads to be reused under it."""
    source, resumed = stock[VIEWS], []
    create(db, source)
    db.execute(INDEX.format(""))
    db.execute("SET client_min_messages = debug1")
    db.add_notice_handler(lambda notice: resumed.append("resuming" in notice.message_primary))
    query = f"SELECT id, descriptor <~> (SELECT descriptor FROM {source} WHERE id = 5) FROM t"

    def search_was_resumed():
        with db.transaction():
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            compare_plans(db, query + " WHERE mod(id, 7) = 0 ORDER BY 2")
        return sum(resumed) >= 3

    with churning(session, source):
        wait_until(search_was_resumed)
