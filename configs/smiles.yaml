# Molecules in SMILES, one to a line. Decoding gives back exactly what was encoded.
corpus: ../data
model: bpe
# No token crosses the edge of an atom in brackets, a dot between molecules, or white space.
pre_tokenizer: {type: Split, pattern: {Regex: '\[[^\[\]\s]+\]|\.|\s+'}}
byte_fallback: true  # for elements and signs that the corpus lacks
allow_private_tokens: true  # a chain of rings, such as c1ccc2ccccc2c1, can look like a key
special_tokens: ["<unk>", "<pad>", "<mask>"]
roles: {unk: "<unk>", pad: "<pad>", mask: "<mask>"}
vocab_size: 2048
output: ../out/smiles
