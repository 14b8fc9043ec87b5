"""The worker for engines that Python drives, and for pyarrow as a writer of Parquet.

Its argument names the engine. It reads the messages of worker.go as lines of JSON, and answers each.
"""

import datetime
import decimal
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Message = dict[str, Any]
Rows = Iterable[Sequence[object]]
NULL, TEXT, EXACT, APPROXIMATE, PRINTED = range(5)  # the cellKind of answer.go
NO_QUOTE = "\x02"  # for readers that insist on a quote character


@dataclass
class Table:
    """The declaration of peers.go. Types are spelled as DuckDB spells them."""

    name: str
    layout: str
    directory: str
    gzip: bool
    columns: list[tuple[str, str]]
    dividers: list[tuple[str, str]]

    def pattern(self) -> str:
        return self.directory + "/*" * (1 + len(self.dividers))


class Engine:
    """An engine computes a result in full within run, and converts it to rows only when asked."""

    version = ""
    pids: tuple[int, ...] = (os.getpid(),)  # of the processes whose CPU time and memory count
    seconds: float | None = None  # that the last run took, if not all of the call counts

    def declare(self, table: Table) -> None:
        raise NotImplementedError

    def prepare(self, sql: str) -> None:
        self.run(sql)

    def run(self, sql: str) -> Callable[[], Rows]:
        raise NotImplementedError

    def close(self) -> None:
        return


def arrow_rows(batches: Iterable[Any]) -> Rows:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def arrow_schema(columns: list[tuple[str, str]]) -> Any:
    import pyarrow as pa

    simple = {
        "BOOLEAN": pa.bool_(), "TINYINT": pa.int8(), "SMALLINT": pa.int16(), "INTEGER": pa.int32(),
        "BIGINT": pa.int64(), "FLOAT": pa.float32(), "DOUBLE": pa.float64(), "VARCHAR": pa.string(),
        "DATE": pa.date32(), "TIMESTAMP": pa.timestamp("us"),
    }  # fmt: skip
    return pa.schema(
        (name, simple.get(kind) or pa.decimal128(*map(int, re.findall(r"\d+", kind))))
        for name, kind in columns
    )


def quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


class ClickHouse(Engine):
    def __init__(self, config: Message) -> None:
        import chdb.session

        self.session = chdb.session.Session(config["Scratch"])
        self.version = chdb.engine_version
        # All but the first make ClickHouse follow standard SQL.
        self.prepare(
            f"SET max_threads = {config['Threads']}, join_use_nulls = 1, group_by_use_nulls = 1,"
            " aggregate_functions_null_for_empty = 1, cast_keep_nullable = 1,"
            " union_default_mode = 'DISTINCT', intersect_default_mode = 'DISTINCT',"
            " except_default_mode = 'DISTINCT', joined_subquery_requires_alias = 0,"
            " prefer_column_name_to_alias = 1, use_query_condition_cache = 0"
        )

    def declare(self, table: Table) -> None:
        names = {"parquet": "Parquet", "orc": "ORC", "json": "JSONEachRow"}
        types = {"TIMESTAMP": "DateTime64(6)", "DATE": "Date32"}
        structure = ", ".join(f"`{c}` Nullable({types.get(t, t)})" for c, t in table.columns)
        if table.layout in ("text", "csv"):
            self.prepare(
                "SET input_format_csv_detect_header = 0, input_format_csv_trim_whitespaces = 0"
            )
        if table.layout == "text":
            self.prepare("SET format_csv_delimiter = '|', format_csv_allow_double_quotes = 0")
        columns = [f"`{c}`" for c, _ in table.columns]
        columns += [f"toString(`{c}`) AS `{c}`" for c, _ in table.dividers]
        arguments = map(quoted, [table.pattern(), names.get(table.layout, "CSV"), structure])
        source = f"file({', '.join(arguments)})"
        self.prepare(f"CREATE VIEW {table.name} AS SELECT {', '.join(columns)} FROM {source}")

    def run(self, sql: str) -> Callable[[], Rows]:
        import pyarrow as pa

        result = self.session.query(sql, "ArrowStream")
        return lambda: arrow_rows(pa.ipc.open_stream(result.bytes()) if result.size() else [])


class DataFusion(Engine):
    def __init__(self, config: Message) -> None:
        import datafusion

        settings = datafusion.SessionConfig().with_target_partitions(config["Threads"])
        settings = settings.set("datafusion.sql_parser.parse_float_as_decimal", "true")
        self.context = datafusion.SessionContext(settings)
        self.version = datafusion.__version__

    def declare(self, table: Table) -> None:
        from datafusion import CsvReadOptions

        name, directory = table.name, table.directory + "/"
        schema = arrow_schema(table.columns)
        dividers = [(field.name, field.type) for field in arrow_schema(table.dividers)]
        shared = {"table_partition_cols": dividers, "file_extension": ""}
        if table.layout == "parquet":
            self.context.register_parquet(name, directory, **shared)
        elif table.layout == "json":
            self.context.register_json(name, directory, schema=schema, **shared)
        else:
            shared |= {"file_compression_type": "gzip" if table.gzip else ""}
            if table.layout == "text":
                shared |= {"delimiter": "|", "quote": NO_QUOTE, "null_regex": r"^\\N$"}
            options = CsvReadOptions(has_header=False, schema=schema, **shared)
            self.context.register_csv(name, directory, options=options)

    def run(self, sql: str) -> Callable[[], Rows]:
        batches = self.context.sql(sql).collect()
        return lambda: arrow_rows(batches)


class Polars(Engine):
    def __init__(self, config: Message) -> None:
        os.environ["POLARS_MAX_THREADS"] = str(config["Threads"])
        import polars as pl

        self.context = pl.SQLContext()
        self.version = pl.__version__

    def declare(self, table: Table) -> None:
        import polars as pl

        schema = pl.DataFrame(arrow_schema(table.columns).empty_table()).schema
        if table.layout == "parquet":
            dividers = {name: pl.String for name, _ in table.dividers}
            frame = pl.scan_parquet(
                table.pattern(), hive_partitioning=bool(dividers), hive_schema=dividers or None
            )
        elif table.dividers:
            raise NotImplementedError("it reads partitions of Parquet only")
        elif table.layout == "json":
            read = {
                name: pl.Float64 if kind.is_decimal() else kind for name, kind in schema.items()
            }
            frame = pl.scan_ndjson(table.pattern(), schema=read).cast(dict(schema))
        else:
            text: Message = {"separator": "|", "quote_char": None, "null_values": "\\N"}
            options = text if table.layout == "text" else {}
            frame = pl.scan_csv(table.pattern(), has_header=False, schema=schema, **options)
        self.context.register(table.name, frame)

    def run(self, sql: str) -> Callable[[], Rows]:
        rows: Callable[[], Rows] = self.context.execute(sql).collect(engine="streaming").rows
        return rows


class Spark(Engine):
    def __init__(self, config: Message) -> None:
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        from pyspark.sql import SparkSession

        settings: Message = {
            "spark.master": f"local[{config['Threads']}]",
            "spark.driver.memory": "8g",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.local.dir": config["Scratch"],
            "spark.sql.warehouse.dir": config["Scratch"],
            "spark.sql.shuffle.partitions": 2 * config["Threads"],
            "spark.sql.ansi.enabled": "false",
            "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
        }
        self.session = SparkSession.builder.config(map=settings).getOrCreate()
        self.version = self.session.version
        jvm: Any = self.session.sparkContext._jvm
        self.pids = (jvm.ProcessHandle.current().pid(),)

    def declare(self, table: Table) -> None:
        schema = ", ".join(f"`{c}` {t.replace('VARCHAR', 'STRING')}" for c, t in table.columns)
        reader = self.session.read.schema(schema).format(table.layout)
        if table.layout == "text":
            reader = reader.format("csv").options(sep="|", quote=NO_QUOTE, nullValue="\\N")
        reader.option("escape", '"').load(table.directory).createTempView(table.name)

    def run(self, sql: str) -> Callable[[], Rows]:
        rows = self.session.sql(sql).collect()
        return lambda: rows

    def close(self) -> None:
        self.session.stop()


class Printed(str):
    """A value as Hive prints it, which does not tell its type."""


class Hive(Engine):
    """Each call of the Hive in conformance/ has an empty catalog, so each repeats the set-up."""

    version = "4.1.0"
    pids = ()
    mark = "-- timed --"
    # The conformance cases run with these off or small, and with only the JVM's quick compiler.
    settings = (
        "hive.vectorized.execution.enabled=true", "hive.auto.convert.join=true",
        "hive.tez.container.size=1024", "tez.runtime.io.sort.mb=100",
        "tez.runtime.unordered.output.buffer.size-mb=100",
    )  # fmt: skip

    def __init__(self, config: Message) -> None:
        self.command = [config["Hive"]]
        # It runs one task at a time: with two in one JVM, it misreads RCFile and Avro.
        for setting in self.settings:
            self.command += ["--hiveconf", setting]
        # The launcher keeps a server for each name of a zone, so this one has a server to itself.
        options = "-XX:TieredStopAtLevel=4 -Xmx8g"
        self.environment = os.environ | {"TZ": "Etc/UTC", "_JAVA_OPTIONS": options}
        self.setup: list[str] = []

    def prepare(self, sql: str) -> None:
        self.setup.append(sql)

    def run(self, sql: str) -> Callable[[], Rows]:
        mark = f"SELECT '{self.mark}'"
        script = ";\n".join([*self.setup, mark, sql, mark])
        lines: list[str] = []
        times: list[float] = []
        with subprocess.Popen(
            [*self.command, "-e", script], env=self.environment, encoding="utf-8",
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ) as process:  # fmt: skip
            for line in process.stdout or ():
                if line.strip() == self.mark:
                    times.append(time.perf_counter())
                else:
                    lines.append(line.removesuffix("\n"))
        if process.returncode != 0:
            raise RuntimeError(" ".join(lines) or "its server ended")
        self.seconds = times[1] - times[0]
        rows = [line.split("\t") for line in lines]
        return lambda: ([None if v == "NULL" else Printed(v) for v in row] for row in rows)

    def close(self) -> None:
        subprocess.run([self.command[0], "--stop"], env=self.environment, check=False)


def rewrite(source: str, target: str, codec: str) -> None:
    """Copy a Parquet file with pyarrow's defaults, a row group at a time."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(source)
    with pq.ParquetWriter(target, file.schema_arrow, compression=codec) as writer:
        for batch in file.iter_batches(batch_size=1 << 20):
            writer.write_batch(batch)


def cell(value: object) -> Message:
    match value:
        case None:
            return {"Kind": NULL}
        case Printed():
            return {"Kind": PRINTED, "Text": value}
        case bool():
            return {"Kind": TEXT, "Text": str(value).lower()}
        case int():
            return {"Kind": EXACT, "Text": str(value)}
        case decimal.Decimal():  # some engines cut a quotient short where Hive rounds it
            text = format(value, "f")
            return {"Kind": APPROXIMATE, "Text": text, "Scale": len(text.partition(".")[2])}
        case float():
            return {"Kind": APPROXIMATE, "Text": repr(value)}
        case datetime.datetime():
            text = value.strftime("%Y-%m-%d %H:%M:%S.%f").rstrip("0").removesuffix(".")
            return {"Kind": TEXT, "Text": text.removesuffix(" 00:00:00")}
    return {"Kind": TEXT, "Text": str(value)}


def usage(pids: Iterable[int]) -> tuple[float, int]:
    """Return the CPU seconds and peak resident bytes of some processes, or zeros if not on Linux."""
    seconds, peak = 0.0, 0
    for process in (Path(f"/proc/{pid}") for pid in pids if sys.platform == "linux"):
        fields = (process / "stat").read_text().rpartition(")")[2].split()
        seconds += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        peak += int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) << 10
    return seconds, peak


def measure(engine: Engine, request: Message) -> Message:
    if request["ResetPeak"] and sys.platform == "linux":
        for pid in engine.pids:
            Path(f"/proc/{pid}/clear_refs").write_text("5")
    cpu_before, _ = usage(engine.pids)
    start = time.perf_counter()
    rows = engine.run(request["SQL"])
    seconds = engine.seconds or time.perf_counter() - start
    cpu, peak = usage(engine.pids)
    answer = [[cell(value) for value in row] for row in rows()] if request["Collect"] else []
    times = {"Wall": int(seconds * 1e9), "CPU": int((cpu - cpu_before) * 1e9)}
    return {"Answer": {"Rows": answer}, "Peak": peak, "Version": engine.version} | times


def serve(engine: Engine, request: Message) -> Message:
    if copy := request["Rewrite"]:
        rewrite(copy["Source"], copy["Target"], copy["Codec"])
    elif table := request["Table"]:
        engine.declare(Table(**{key.lower(): value for key, value in table.items()}))
    elif request["Timeout"] == 0:
        engine.prepare(request["SQL"])
    else:
        return measure(engine, request)
    return {}


def main() -> None:
    # What an engine prints must not mix with the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    config = json.loads(sys.stdin.readline())
    kinds = {kind.__name__: kind for kind in (ClickHouse, DataFusion, Polars, Spark, Hive)}
    engine = Engine() if sys.argv[1] == "pyarrow" else kinds[sys.argv[1]](config)
    try:
        for line in sys.stdin:
            try:
                reply = serve(engine, json.loads(line))
            except Exception as error:  # noqa: BLE001 (each engine has its own kinds)
                reply = {"Err": str(error) or repr(error)}
            print(json.dumps(reply), file=replies, flush=True)
    finally:
        engine.close()


if __name__ == "__main__":
    main()
