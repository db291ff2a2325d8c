# The default. Byte-level BPE whose split keeps combining marks in their words, which matters
# for Hindi, Thai, Arabic and many more. Lossless.
corpus: ../data
preset: multilingual
vocab_size: 65536
output: ../out/multilingual
