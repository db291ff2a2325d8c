# SentencePiece-style BPE. Characters outside the alphabet are spelled as bytes.
corpus: ../data
preset: llama2
vocab_size: 32000
character_coverage: 0.99995
output: ../out/llama2
