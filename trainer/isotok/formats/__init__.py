"""Other programs' formats, with one file or folder for each that both reads and writes it.

`loading.py` reads any tokenizer into a `TokenizerFile`, and `exports.py` lists what can be written.
"""
