"""usage: one_sample.py FILE OFFSET

Writes a recording, in the form for pipes, with one sample at that offset of FILE.
"""

import struct
import sys

BASE = 0x10000000
MMAP, SAMPLE, ATTR = 1, 9, 64
IN_USER_MODE = 2
SOFTWARE, IP_AND_TID, ATTR_SIZE = 1, 3, 64


def record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("=IHH", kind, IN_USER_MODE, 8 + len(body)) + body


attr = struct.pack("=IIQQQ", SOFTWARE, ATTR_SIZE, 0, 1, IP_AND_TID).ljust(ATTR_SIZE, b"\0")
mapping = struct.pack("=IIQQQ", 1, 1, BASE, 1 << 24, 0) + sys.argv[1].encode() + b"\0"
sys.stdout.buffer.write(
    struct.pack("=QQ", int.from_bytes(b"PERFILE2", "little"), 16)
    + record(ATTR, attr)
    + record(MMAP, mapping)
    + record(SAMPLE, struct.pack("=QII", BASE + int(sys.argv[2], 0), 1, 1))
)
