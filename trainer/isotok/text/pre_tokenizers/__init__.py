"""Every pre-tokenizer that tokenizer.json can name, with the function that builds its steps.

The function's parameters are the keys of the spec, with their types and defaults.
"""

BUILDERS = {
    "BertPreTokenizer": "delimiters:bert",
    "ByteLevel": "byte_level:build",
    "CharDelimiterSplit": "delimiters:delimiter",
    "Digits": "delimiters:digits",
    "FixedLength": "split:fixed_length",
    "Metaspace": "metaspace:build",
    "Punctuation": "delimiters:punctuation",
    "Split": "split:build",
    "UnicodeScripts": "split:unicode_scripts",
    "Whitespace": "delimiters:whitespace",
    "WhitespaceSplit": "delimiters:whitespace_split",
}
