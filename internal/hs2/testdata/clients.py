"""Uses a server through Python's clients: clients.py PORT HTTP_PORT PASSWORD.

An empty password says that the server has no authentication, and so also takes NOSASL.
"""

import sys
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pandas
import sqlalchemy
from impala import dbapi
from impala.error import Error as ImpylaError
from pyhive import exc, hive
from TCLIService.ttypes import TOperationState

HOST, PORT, HTTP_PORT, PASSWORD = "127.0.0.1", int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
LOGIN = PASSWORD or "any"
VALUES = "select 1, 2.5D, true, '上海', 1.50, timestamp '2024-02-29 01:02:03.5', null"
WANT = (1, 2.5, True, "上海", Decimal("1.5"), datetime(2024, 2, 29, 1, 2, 3, 500000), None)
MANY = (
    "select if(n % 3 = 0, null, n) from (select posexplode(split(space(24999), ' ')) as (n, x)) t"
)


def same(got: object, want: object) -> None:
    assert got == want, f"got {got!r}, want {want!r}"


def read(cursor: Any, failure: type[Exception]) -> None:
    """Check what every DB-API client must do."""
    cursor.execute(VALUES)
    same(cursor.fetchall(), [WANT])
    cursor.execute(MANY)
    same(cursor.fetchall(), [(n if n % 3 else None,) for n in range(25000)])
    cursor.execute("select dname from dept where deptno = %(n)s", {"n": 99})
    same((cursor.fetchall(), cursor.description[0][0]), ([], "dname"))
    try:
        cursor.execute("select * from absent")
    except failure as error:
        assert "Table not found" in str(error), error
    else:
        raise AssertionError("a missing table gave no error")


def use_pyhive() -> None:
    connection = hive.connect(HOST, PORT, username="ann", password=LOGIN, auth="LDAP")
    cursor = connection.cursor()
    cursor.execute("create table dept (deptno int, dname string) partitioned by (opened date)")
    same(cursor.description, None)
    cursor.execute("insert into dept partition (opened='2024-01-05') values (10, 'ACCOUNTING')")
    read(cursor, exc.OperationalError)
    cursor.execute("select count(*) from dept", async_=True)
    while cursor.poll().operationState != TOperationState.FINISHED_STATE:
        pass
    same(cursor.fetchone(), (1,))
    assert "select count(*) from dept" in cursor.fetch_logs()[0]
    connection.close()

    web = hive.connect(HOST, HTTP_PORT, scheme="http", username="ann", password=LOGIN, auth="BASIC")
    read(web.cursor(), exc.OperationalError)
    web.close()


def use_impyla() -> None:
    login = {"auth_mechanism": "PLAIN", "user": "ann", "password": LOGIN}
    ways: list[dict[str, object]] = [
        {"port": PORT, **login},
        {"port": HTTP_PORT, "use_http_transport": True, "http_path": "cliservice", **login},
    ]
    for way in ways + ([] if PASSWORD else [{"port": PORT}]):
        with dbapi.connect(host=HOST, **way) as connection, connection.cursor() as cursor:
            read(cursor, ImpylaError)
            assert cursor.ping()
            cursor.execute("select opened from dept")
            same(cursor.fetchall(), [(date(2024, 1, 5),)])
            same(
                cursor.get_table_schema("dept", "default"),
                [("deptno", "INT"), ("dname", "STRING"), ("opened", "DATE")],
            )


def use_sqlalchemy() -> None:
    engine = sqlalchemy.create_engine(f"hive://ann:{LOGIN}@{HOST}:{PORT}/default?auth=LDAP")
    tables = sqlalchemy.inspect(engine)
    same(tables.get_schema_names(), ["default"])
    same(tables.get_table_names(), ["dept"])
    same([column["name"] for column in tables.get_columns("dept")], ["deptno", "dname", "opened"])
    same((tables.has_table("absent"), tables.has_table("absent", "default")), (False, False))
    frame = pandas.DataFrame({"id": [1, 2], "city": ["it's", "上海"], "share": [0.5, None]})
    frame.to_sql("cities", engine, index=False, method="multi")
    back = pandas.read_sql("select * from cities order by id", engine)
    pandas.testing.assert_frame_equal(back, frame)
    with engine.begin() as connection:
        connection.execute(sqlalchemy.text("create database other"))
        connection.execute(sqlalchemy.text("use other"))
        same(sqlalchemy.inspect(connection).has_table("absent"), False)
    engine.dispose()


use_pyhive()
use_impyla()
use_sqlalchemy()
