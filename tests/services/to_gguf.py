"""Write a small Llama-style model from Hugging Face as the one file that llama.cpp reads.

python tests/services/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct model.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download


def describe(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer, tokenizer, template):
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if at in special else kinds.NORMAL for at in range(len(vocabulary))])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def add_weights(writer, config, stored):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in safetensors.deserialize(stored):
        words = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16  # from bfloat16
        values = words.view(np.float32).reshape(tensor["shape"])
        if heads := rotary.get(name.split(".")[-2]):  # llama.cpp wants a head's two halves interleaved
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kept = values.astype(np.float16) if values.ndim > 1 else values
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), kept)


def main(repository, target):
    def fetched(name):
        return Path(hf_hub_download(repository, name)).read_bytes()

    config, writer = json.loads(fetched("config.json")), gguf.GGUFWriter(target, "llama")
    describe(writer, config)
    template = json.loads(fetched("tokenizer_config.json"))["chat_template"]
    add_tokenizer(writer, json.loads(fetched("tokenizer.json")), template)
    add_weights(writer, config, fetched("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
