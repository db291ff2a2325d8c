# A chat model: turn markers, tags that stay visible when decoding, spare slots and a template.
corpus: ../data
preset: multilingual
vocab_size: 65536
special_tokens: ["<|endoftext|>", "<|pad|>", "<|im_start|>", "<|im_end|>"]
roles: {eos: "<|im_end|>"}
added_tokens: ["<think>", "</think>"]
reserved_tokens: 58
chat_template: chat.jinja
output: ../out/chat
