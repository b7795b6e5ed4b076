"""llama.cpp's server, with the embedded judge's weights written as the two GGUF files that it reads."""

import json
from contextlib import contextmanager

import gguf
import numpy as np

from pixelfence.verifier.judge.network import Weights
from tests.production.servers import Process, answers, free_port, program


@contextmanager
def llama_server(model, folder):
    """Yields the base of its API."""
    server, port = program("llama-server"), free_port()
    config, weights = json.loads((model / "config.json").read_bytes()), Weights(model / "model.safetensors")
    files = folder / "decoder.gguf", folder / "encoder.gguf"
    _write_decoder(files[0], weights, config["text_config"], json.loads((model / "tokenizer.json").read_bytes()))
    _write_encoder(files[1], weights, config)
    command = [server, "--model", files[0], "--mmproj", files[1], "--host", "127.0.0.1", "--port", port, "--offline"]
    command += ["--no-jinja", "--chat-template", "smolvlm", "--ctx-size", 512, "--parallel", 1, "--no-warmup"]
    try:
        with Process([*command, "--threads", 1], folder / "llama.log") as process:
            process.until(lambda: answers(f"http://127.0.0.1:{port}/health"), "llama.cpp answered")
            yield f"http://127.0.0.1:{port}/v1"
    finally:
        for file in files:
            file.unlink()


def _write_decoder(path, weights, config, tokenizer):
    writer, heads = gguf.GGUFWriter(path, "llama"), config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | added
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(numbers["<|im_start|>"])
    writer.add_eos_token_id(numbers["<end_of_utterance>"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name in weights:
        if name.startswith(("model.text_model.", "lm_head.")):
            tensor = weights(name)
            if name.endswith(("q_proj.weight", "k_proj.weight")):  # it rotates neighbours, and transformers halves
                tensor = tensor.reshape(-1, 2, config["head_dim"] // 2, tensor.shape[1]).swapaxes(1, 2)
                tensor = tensor.reshape(-1, tensor.shape[-1])
            _add(writer, names, name.replace("text_model.", ""), tensor)
    _finish(writer)


def _write_encoder(path, weights, config):
    writer, vision = gguf.GGUFWriter(path, "clip"), config["vision_config"]
    layers = len(weights.layers("model.vision_model.encoder.layers"))
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(4 * vision["hidden_size"])
    writer.add_vision_block_count(layers)
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, layers)
    for name in weights:
        if name.startswith(("model.vision_model.", "model.connector.")):
            _add(writer, names, name, weights(name))
    _finish(writer)


def _add(writer, names, name, tensor):
    """Matrices are in 8 bits, which is three times as quick to run."""
    own = names.get_name(name, try_suffixes=(".weight", ".bias"))
    if tensor.ndim == 2 and "position" not in name:
        kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(own, gguf.quantize(tensor, kind), raw_dtype=kind)
    else:
        writer.add_tensor(own, tensor.astype(np.float32))


def _finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
