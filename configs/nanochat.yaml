# After nanochat: Llama 3's split with digits in twos, on the start of each document.
corpus:
  - path: ../data
    truncate: 10000
split:
  digits: 2
  marks: false
vocab_size: 65536
special_tokens: ["<|bos|>", "<|user_start|>", "<|user_end|>", "<|assistant_start|>", "<|assistant_end|>"]
roles: {bos: "<|bos|>"}
output: ../out/nanochat
