import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event


def write_at_once(database, numbers):
    """Each number is inserted and given back, but 0 then fails. Returns the futures and what was stored."""

    def stored():
        with database.read() as connection:
            return set(connection.exec_driver_sql("SELECT n FROM numbers").scalars())

    def write(number):
        def work(connection):
            connection.exec_driver_sql("INSERT INTO numbers VALUES (?)", (number,))
            return number * number // number

        result = database.group_commit(work)
        assert number in stored()
        return result

    with database.engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE numbers (n INTEGER PRIMARY KEY)")
    with ThreadPoolExecutor(len(numbers)) as pool:
        database._writer.submit((queued := threading.Event()).wait, 20)  # as if the disk were slow
        futures = [pool.submit(write, number) for number in numbers]
        while len(database._waiting) < len(numbers):
            time.sleep(0.01)
        queued.set()
    return futures, stored()


def test_queued_writes_share_one_commit_and_none_returns_before_it(sqlite_lab):
    commits = []
    event.listen(sqlite_lab.database.engine, "commit", commits.append)
    futures, stored = write_at_once(sqlite_lab.database, [1, 2, 3])
    assert ([future.result() for future in futures], stored, len(commits)) == ([1, 2, 3], {1, 2, 3}, 1)


def test_a_write_that_fails_is_undone_and_takes_no_other_with_it(sqlite_lab):
    (before, failing, after), stored = write_at_once(sqlite_lab.database, [1, 0, 2])
    assert (before.result(), after.result(), stored) == (1, 2, {1, 2})
    with pytest.raises(ZeroDivisionError):
        failing.result()
