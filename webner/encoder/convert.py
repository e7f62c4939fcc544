"""Turn a BERT or DistilBERT checkpoint into a CTranslate2 model, with NumPy alone."""

import json
import re
from pathlib import Path

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from safetensors.numpy import load_file

# DistilBERT's names for its weights, and BERT's for the same.
_BERT_NAMES = {
    r"^(distil)?bert\.": "",
    r"^encoder\.": "transformer.",
    r"attention\.self\.(.)\w+": r"attention.\1_lin",
    r"attention\.output\.dense": "attention.out_lin",
    r"attention\.output\.LayerNorm": "sa_layer_norm",
    r"intermediate\.dense": "ffn.lin1",
    r"output\.dense": "ffn.lin2",
    r"output\.LayerNorm": "output_layer_norm",
    r"cls\.predictions\.transform\.dense": "vocab_transform",
    r"cls\.predictions\.transform\.LayerNorm": "vocab_layer_norm",
    r"cls\.predictions\.bias": "vocab_projector.bias",
    r"gamma$": "weight",
    r"beta$": "bias",
}


def _renamed(name: str) -> str:
    for pattern, replacement in _BERT_NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def convert(checkpoint: Path, folder: Path) -> None:
    """Write the encoder to `folder`, with its word vectors and prediction layer beside it in `head.npz`."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    weights = {_renamed(name): value for name, value in load_file(checkpoint / "model.safetensors").items()}
    spec = transformer_spec.TransformerEncoderSpec(
        config.get("n_layers") or config["num_hidden_layers"],
        config.get("n_heads") or config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )

    def linear(target: common_spec.LinearSpec, *names: str) -> None:
        target.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        target.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(target: common_spec.LayerNormSpec, name: str) -> None:
        target.gamma, target.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    vectors = weights["embeddings.word_embeddings.weight"]
    # Every prompt is one segment, so BERT's first segment vector folds into the positions.
    segment = weights.get("embeddings.token_type_embeddings.weight", np.zeros(1, np.float32))[0]
    spec.scale_embeddings = False
    spec.embeddings[0].weight = vectors.copy()  # quantised in place
    spec.position_encodings.encodings = weights["embeddings.position_embeddings.weight"] + segment
    norm(spec.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(spec.layer):
        prefix = f"transformer.layer.{number}"
        linear(layer.self_attention.linear[0], *(f"{prefix}.attention.{part}_lin" for part in "qkv"))
        linear(layer.self_attention.linear[1], f"{prefix}.attention.out_lin")
        norm(layer.self_attention.layer_norm, f"{prefix}.sa_layer_norm")
        linear(layer.ffn.linear_0, f"{prefix}.ffn.lin1")
        linear(layer.ffn.linear_1, f"{prefix}.ffn.lin2")
        norm(layer.ffn.layer_norm, f"{prefix}.output_layer_norm")

    model = transformer_spec.TransformerEncoderModelSpec(spec)
    model.config.layer_norm_epsilon = 1e-12
    model.config.unk_token = "0"
    model.register_vocabulary([str(number) for number in range(len(vectors))])
    model.validate()
    model.optimize("int8")
    model.save(str(folder))
    np.savez(
        folder / "head.npz",
        vectors=vectors.astype(np.float16),
        vector_bias=weights["vocab_projector.bias"],
        transform=weights["vocab_transform.weight"],
        transform_bias=weights["vocab_transform.bias"],
        scale=weights["vocab_layer_norm.weight"],
        shift=weights["vocab_layer_norm.bias"],
    )
