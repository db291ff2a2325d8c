# What `make quickstart` trains: a tokenizer for Python source, counted on an embedded Ray.
# The Makefile links build/stdlib to this machine's standard library.
corpus:
  - ../build/stdlib/*.py
  - ../build/stdlib/asyncio/*.py
  - ../build/stdlib/email/*.py
  - ../build/stdlib/pydoc_data/*.py
vocab_size: 8192
run:
  executor: ray
output: ../out/quickstart
