"""Seeded damage to our files. Checksums are mended, so that it reaches the code behind them."""

import os
import random
import struct

ROUNDS = int(os.environ.get("MOSES_FF_FUZZ_ROUNDS", "80"))

_SEED, _ODD, _MASK = 0x243F6A8885A308D3, 0x9E3779B97F4A7C15, 2**64 - 1
_HEADER, _END = 16, 24
_EXTREMES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\xff" * 4, b"\0" * 4, b"\0\0\x80\x7f", b"\xff" * 8]
_TOKENS = [
    *(b" ", b"\n", b"\t", b"\r", b"\0", b"\xff", b"=", b"-", b"#", b"[", b"]", b"{{", b"}}"),
    *(b"|||", b"[X][X]", b"[X][S]", b"[S]", b"<s>", b"0", b"0-0", b"9-9", b"-1", b"1e99", b"nan"),
    *(b"inf", b"9" * 30, b"////", "\u0663".encode()),
]


def chances():
    return (random.Random(seed) for seed in range(ROUNDS))


def edited_text(text, chance):
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(text) + 1), chance.randrange(len(text) + 1)
        copied = text[other : other + chance.randint(1, 12)] * chance.choice([1, 1, 1, 150])
        inserted = chance.choice([b"", copied, chance.choice(_TOKENS), chance.choice(_TOKENS)])
        text = text[:at] + inserted + text[at + chance.choice([0, 0, 1, 1, 2, 8]) :]
    return text


def overwritten(data, chance):
    """Of the same length."""
    edited = bytearray(data)
    for _ in range(chance.randint(1, 3) if data else 0):
        at = chance.randrange(chance.choice([len(data), min(16, len(data))]))
        flipped = bytes([edited[at] ^ 1 << chance.randrange(8)])
        new = chance.choice([flipped, flipped, chance.randbytes(1), chance.choice(_EXTREMES)])
        edited[at : at + len(new)] = new
    return bytes(edited[: len(data)])


def with_edited_section(contents, chance):
    at, sections = struct.unpack_from("<Q", contents, len(contents) - _END)[0], []
    bulk = contents[:at]
    while at < len(contents) - _END:
        (size,) = struct.unpack_from("<Q", contents, at)
        sections.append(contents[at + 8 : at + 8 + size])
        at += 8 + size
    chosen = chance.randrange(1, len(sections), 2)
    edit = chance.choice([overwritten, overwritten, overwritten, edited_text, lambda *_: b""])
    sections[chosen] = edit(sections[chosen], chance)
    trailer = b"".join(struct.pack("<Q", len(each)) + each for each in sections)
    end = len(bulk), _hash(trailer), len(bulk) + len(trailer) + _END
    return bulk + trailer + struct.pack("<3Q", *end)


def with_edited_group(contents, groups_end, chance):
    at, groups = _HEADER, []
    while at < groups_end:
        start, at, size, shift = at, at + 4, 0, 0
        while shift == 0 or contents[at - 1] > 127:
            size, shift, at = size | (contents[at] & 127) << shift, shift + 7, at + 1
        groups.append((start, at, at + size))
        at += size
    start, begin, end = chance.choice(groups)
    body = overwritten(contents[begin:end], chance)
    checksum = struct.pack("<I", _hash(body) & 0xFFFFFFFF)
    return contents[:start] + checksum + contents[start + 4 : begin] + body + contents[end:]


def _mix(state, value):
    product = (state ^ value) * _ODD
    return product >> 64 ^ product & _MASK


def _hash(data):
    """hash_bytes in native/common/hash.h."""
    state, size = _mix(_SEED, len(data)), len(data)
    if size < 8:
        first, last = (int.from_bytes(part, "little") for part in (data[:4], data[-4:]))
        short = data[0] << 16 | data[size // 2] << 8 | data[-1]
        return _mix(_mix(state, first << 32 | last if size >= 4 else short), _SEED)
    second, whole = ~state & _MASK, (size - 1) // 16 * 16
    for a, b in struct.iter_unpack("<2Q", data[:whole]):
        state, second = _mix(state, a), _mix(second, b)
    if size - whole > 8:
        state = _mix(state, *struct.unpack_from("<Q", data, whole))
    return _mix(state, _mix(second, *struct.unpack("<Q", data[-8:])))
