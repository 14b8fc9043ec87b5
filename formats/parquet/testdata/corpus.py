"""Record what pyarrow reads from the files of apache/parquet-testing.

    python corpus.py DIRECTORY > corpus.tsv

Each line has a file's name, its rows, the SHA-256 of their text, and then its columns as
`name type`. The text is spelled as `render` spells it in corpus_test.go.
"""

import hashlib
import math
import struct
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped,import-not-found,unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped,import-not-found,unused-ignore]

# pyarrow refuses the first, and overflows on the second. The Go test spells out their rows.
SKIPPED = {"incorrect_map_schema.parquet", "int96_from_spark.parquet"}

SCALARS = {
    "bool": "boolean", "int8": "tinyint", "int16": "smallint", "int32": "int", "int64": "bigint",
    "uint8": "smallint", "uint16": "int", "uint32": "bigint", "uint64": "decimal(20,0)",
    "halffloat": "float", "float": "float", "double": "double", "string": "string", "null": "int",
    "binary": "binary", "fixed_size_binary": "binary", "timestamp": "timestamp",
}  # fmt: skip


def hive_type(t: Any) -> str:
    """Return the Hive type to declare for an Arrow type."""
    if pa.types.is_map(t):
        return f"map<{hive_type(t.key_type)},{hive_type(t.item_type)}>"
    if pa.types.is_list(t):
        return f"array<{hive_type(t.value_type)}>"
    if pa.types.is_struct(t):
        return "struct<" + ",".join(f"{f.name.lower()}:{hive_type(f.type)}" for f in t) + ">"
    if pa.types.is_decimal(t):
        return f"decimal({t.precision},{t.scale})"
    if isinstance(t, pa.BaseExtensionType):
        return hive_type(t.storage_type)
    return SCALARS[str(t).split("[")[0]]


def render(v: Any) -> str:
    """Spell an Arrow scalar."""
    t = v.type
    if not v.is_valid:
        return "N"
    if isinstance(t, pa.BaseExtensionType):
        return render(v.value)
    if pa.types.is_map(t):
        return "[" + "".join(render(x) + "," for pair in v.values for x in pair.values()) + "]"
    if pa.types.is_list(t):
        return "[" + "".join(render(x) + "," for x in v.values) + "]"
    if pa.types.is_struct(t):
        return "[" + "".join(render(x) + "," for x in v.values()) + "]"
    if pa.types.is_timestamp(t):
        nanos = v.value * {"ms": 10**6, "us": 10**3, "ns": 1}[t.unit]
        return "{}.{}".format(*divmod(nanos, 10**9))
    x = v.as_py()
    if pa.types.is_floating(t):
        return "nan" if math.isnan(x) else struct.pack(">d", x).hex()
    if isinstance(x, (str, bytes)):
        return (x.encode() if isinstance(x, str) else x).hex()
    return format(x, "f") if pa.types.is_decimal(t) else str(int(x))


def main() -> None:
    """Print the line of each file."""
    for path in sorted(Path(sys.argv[1]).glob("*.parquet")):
        if path.name in SKIPPED:
            continue
        table = pq.ParquetFile(path).read()
        rows = zip(*table.columns, strict=True)
        text = "".join("".join(render(v) + "," for v in row) + "\n" for row in rows)
        columns = [f"{f.name.lower()} {hive_type(f.type)}" for f in table.schema]
        print(path.name, len(table), hashlib.sha256(text.encode()).hexdigest(), *columns, sep="\t")


if __name__ == "__main__":
    main()
