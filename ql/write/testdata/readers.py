"""Print what pyarrow and DuckDB read from Parquet files.

    python readers.py FILE...

Each line has the reader's name, the file and one row, as JSON in which all scalars are text.
"""

import json
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import duckdb  # type: ignore[import-untyped,import-not-found,unused-ignore]
import pyarrow as pa  # type: ignore[import-untyped,import-not-found,unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped,import-not-found,unused-ignore]


def plain(value: Any) -> Any:
    """Spell a value the same way for both readers. pyarrow gives a map as a list of pairs."""
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = dict(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, Decimal):
        return format(value, "f")
    return None if value is None else str(value)


def readings(path: str) -> Iterator[tuple[str, list[Any]]]:
    # Microseconds reach every year. Nanoseconds are read apart, from the first row.
    for row in pq.read_table(path, coerce_int96_timestamp_unit="us").to_pylist():
        yield "pyarrow", list(row.values())
    yield "pyarrow", [pq.read_table(path, columns=["ts"])["ts"].cast(pa.int64())[0].as_py()]
    for row in duckdb.execute("SELECT * FROM read_parquet(?)", [path]).fetchall():
        yield "duckdb", list(row)


if __name__ == "__main__":
    for file in sys.argv[1:]:
        for reader, values in readings(file):
            text = json.dumps(plain(values), ensure_ascii=False, separators=(",", ":"))
            print(reader, file, text, sep="\t")
