"""Copies HiveServer2's classes out of the standalone JDBC jar: unshade.py JAR DIRECTORY.

Not every mirror of Maven Central has hive-service 4.1.0. The JDBC jar holds the same classes, but
with the packages of their libraries renamed, and this gives those their names back.
"""

import re
import struct
import sys
import zipfile
from pathlib import Path

# Not those under com, which hive-exec holds under the same new names.
RENAMED = re.compile(rb"org[./]apache[./]hive[./](?=org[./])")
UTF8, LONG, DOUBLE = 1, 5, 6
# The size of each other kind of constant, by its tag (JVM specification, 4.4).
SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4}


def unshade(code: bytes) -> bytes:
    """Rewrite the names in the constant pool of a class file."""
    (left,) = struct.unpack_from(">H", code, 8)
    out, at = bytearray(code[:10]), 10
    while left > 1:
        tag = code[at]
        if tag == UTF8:
            end = at + 3 + struct.unpack_from(">H", code, at + 1)[0]
            text = RENAMED.sub(b"", code[at + 3 : end])
            out += struct.pack(">BH", tag, len(text)) + text
        else:
            end = at + 1 + SIZES[tag]
            out += code[at:end]
        at, left = end, left - (2 if tag in (LONG, DOUBLE) else 1)
    return bytes(out + code[at:])


def main() -> None:
    with zipfile.ZipFile(sys.argv[1]) as jar:
        for name in jar.namelist():
            if re.fullmatch(r"org/apache/hive/(hplsql/|service/(?!rpc/))[\w/$]*\.class", name):
                target = Path(sys.argv[2], name)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(unshade(jar.read(name)))


if __name__ == "__main__":
    main()
