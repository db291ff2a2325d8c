# Byte-level BPE in which no token joins part of one character to another.
corpus: ../data
vocab_size: 65536
character_boundaries: true
output: ../out/character-boundaries
