"""What Hugging Face `datasets` and Mistral's fine-tuning validator make of exported chats."""

import json
import tempfile

from jsonschema import validate

from tests.evaluation.conftest import read_rows


def assert_trainable(folder):
    """Every chat is valid, and loads as it was written. Returns how many there are."""
    import datasets
    from mistral_common.protocol.instruct import messages, validator
    from mistral_common.protocol.instruct.request import ChatCompletionRequest

    files = sorted((folder / "trajectories").iterdir())
    chats = [row for file in files for row in read_rows(file)]
    checker = validator.MistralRequestValidatorV3(validator.ValidationMode.finetuning)
    for chat in chats:
        checker.validate_request(ChatCompletionRequest[messages.FinetuningMessage](**chat))
        tools = {t["function"]["name"]: t["function"]["parameters"] for t in chat.get("tools", ())}
        for call in (c["function"] for m in chat["messages"] for c in m.get("tool_calls", ())):
            validate(json.loads(call["arguments"]), tools[call["name"]])
    stages = [file for file in files if file.stem != "agents"]
    with tempfile.TemporaryDirectory() as cache:
        for chosen in (files, stages, stages[::-1], *([file] for file in files)):
            names = list(map(str, chosen))
            loaded = datasets.Dataset.from_json(names, cache_dir=cache, keep_in_memory=True)
            assert _without_nulls(loaded.to_list()) == [r for f in chosen for r in read_rows(f)]
    return len(chats)


def _without_nulls(value):
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
