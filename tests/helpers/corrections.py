"""Takes back the corrections to `tokenizer_config.json` since 0.1.0, having checked each.

What is left must have the hashes of that release, so nothing else can change unnoticed.
"""

import hashlib
import json
import re


def uncorrected(files):
    """The files of a trained output folder, by name, as 0.1.0 wrote them."""
    files = dict(files)
    for name in [name for name in files if name.endswith("tokenizer_config.json")]:
        folder, written = name.removesuffix("tokenizer_config.json"), files[name]
        config = json.loads(written)
        added = {key: config.pop(key) for key in _KEYS if key in config}
        assert added == _additions(files, folder, config)
        assert written == _as_file(config | added)
        files[name] = _as_file(config)
        manifest = f"{folder}manifest.json"
        assert _digest(written) in files[manifest]
        files[manifest] = files[manifest].replace(_digest(written), _digest(files[name]))
    return files


_KEYS = ("additional_special_tokens", "chat_template")


def _additions(files, folder, config):
    tokens = json.loads(files[f"{folder}tokenizer.json"])["added_tokens"]
    without_role = [
        token["content"]
        for token in tokens
        if token["special"]
        and token["content"] not in config.values()
        and not re.fullmatch(r"<\|(reserved|padding)_\d+\|>", token["content"])
    ]
    template = files.get(f"{folder}chat_template.jinja", b"").decode()
    return {key: value for key, value in zip(_KEYS, (without_role, template), strict=True) if value}


def _as_file(config):
    return (json.dumps(config, indent=2, ensure_ascii=False) + "\n").encode()


def _digest(content):
    return hashlib.sha256(content).hexdigest().encode()
