"""Every normalizer that tokenizer.json can name, with the function that builds its steps.

The function's parameters are the keys of the spec, with their types and defaults.
"""

BUILDERS = {
    "BertNormalizer": "bert:build",
    "ByteLevel": "byte_level:build",
    "Lowercase": "characters:lowercase",
    "NFC": "forms:nfc",
    "NFD": "forms:nfd",
    "NFKC": "forms:nfkc",
    "NFKD": "forms:nfkd",
    "Nmt": "characters:nmt",
    "Precompiled": "precompiled:build",
    "Prepend": "edges:prepend",
    "Replace": "replace:build",
    "Strip": "edges:strip",
    "StripAccents": "characters:strip_accents",
}
