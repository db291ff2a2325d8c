"""The content hash of run.json, as docs/reference/output-folder.md defines it."""

import xxhash


def split_mix(x):
    x = (x + 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def content_hash(documents, words_of):
    total = 0
    for document in documents:
        for word in map(str.encode, words_of(document)):
            value = split_mix(len(word))
            for start in range(0, len(word), 8):
                value = split_mix(value ^ int.from_bytes(word[start : start + 8], "little"))
            total += value
    size = sum(len(document.encode()) for document in documents)
    return xxhash.xxh3_64_hexdigest(f"{len(documents)} {size} {total % 2**128}".encode())
