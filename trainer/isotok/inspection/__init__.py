"""Looking at a result. Each command has a file or a folder of its name.

`audit` finds junk tokens, `verify` tries the inference libraries, `diff` compares two tokenizers,
and `reproduce` trains again. `records` reads what a folder says of how it was made.
"""
