# The same ids in tiktoken and llama.cpp. A pipeline that they cannot run is refused at the start.
corpus: ../data
preset: llama3
vocab_size: 32768
export: [tiktoken, gguf, vocab]
output: ../out/exports
