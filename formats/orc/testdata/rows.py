"""Print what pyarrow reads from an ORC file, as apache/orc's expected rows are spelled.

    python rows.py FILE STEP

Every STEP-th row is a line of JSON. Strings, like binaries, are lists of bytes.
"""

import datetime
import json
import sys
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped,import-not-found,unused-ignore]
from pyarrow import orc  # type: ignore[import-untyped,import-not-found,unused-ignore]


def plain(v: Any) -> Any:
    """Turn an Arrow scalar into lists, dictionaries and text."""
    t = v.type
    if pa.types.is_union(t):
        return {"tag": v.type_code, "value": plain(v.value)} if v.is_valid else None
    if not v.is_valid:
        return None
    if pa.types.is_map(t):
        return [{"key": plain(pair[0]), "value": plain(pair[1])} for pair in v.values]
    if pa.types.is_list(t):
        return [plain(x) for x in v.values]
    if pa.types.is_struct(t):
        return {name: plain(x) for name, x in v.items()}
    if pa.types.is_timestamp(t):
        seconds, nanos = divmod(v.value, 10**9)
        moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
        return f"{moment:%Y-%m-%d %H:%M:%S}.{nanos:09}"
    if pa.types.is_string(t) or pa.types.is_binary(t):
        return list(v.as_buffer().to_pybytes())
    return format(v.as_py(), "f") if pa.types.is_decimal(t) else str(v.as_py())


def main() -> None:
    """Print the rows."""
    table = orc.ORCFile(sys.argv[1]).read()
    table = table.combine_chunks()
    for i in range(0, len(table), int(sys.argv[2])):
        print(json.dumps({name: plain(table[name][i]) for name in table.column_names}))


if __name__ == "__main__":
    main()
