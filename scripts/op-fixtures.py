"""PyTorch's side of op-fixtures.mjs: reads questions as JSON, and writes outputs and gradients as JSON."""

import functools
import json
import math
import re
import sys
import warnings

import torch
import torch.nn.attention
import torch.nn.functional as F

NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
DTYPES = {name: getattr(torch, name) for name in ("bool", "uint8", "int32", "int64", "float32", "float64")}


# ---- For the records' expressions, which see this file's names ----


def dims_of(x, dim):
    """A reduction's `dim` as a list."""
    return [dim] if isinstance(dim, int) else dim or list(range(max(x.ndim, 1)))


def promoted(a, b):
    return [tensor.to(torch.result_type(a, b)) for tensor in (a, b)]


def with_value(y, mask, value):
    """`y` with another value under the mask, and the same gradient."""
    y = y.clone()
    if mask.any():
        y.detach()[mask] = value
    return y


def gradients(function, inputs, g):
    """The gradients of a function's inputs, which can be differentiated in their turn."""
    return torch.func.vjp(function, *inputs)[1](g)


def slopes(function, inputs, g):
    """The same as one flat tensor."""
    return torch.cat([gradient.flatten() for gradient in gradients(function, inputs, g)])


def standardise(x, w, b, eps=1e-5, centred=True, by_set=False):
    x = x - x.mean((0, 2), keepdim=True) if centred else x
    w, b = (w[:, None], b[:, None]) if by_set else (w, b)
    return x * torch.rsqrt(x.square().mean((0, 2), keepdim=True) + eps) * w + b


def attend(q, k, v, mask=None, is_causal=False, scale=1, dropout_p=0, key=None):
    q, k, v, mask = [t if t is None else t.transpose(1, 2) for t in (q, k, v, mask)]
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):  # the one with second derivatives
        return F.scaled_dot_product_attention(q, k, v, mask, dropout_p, is_causal, scale=scale).transpose(1, 2)


# ---- Questions and answers ----


def decode(value, free):
    """An argument as PyTorch takes it. The tensors to differentiate by are appended to `free`."""
    if isinstance(value, list):
        return [decode(item, free) for item in value]
    if isinstance(value, str):
        return {**NOT_FINITE, **DTYPES}.get(value, value)
    if not isinstance(value, dict):
        return value
    if "values" not in value:
        return {re.sub("[A-Z]", r"_\g<0>", name).lower(): decode(item, free) for name, item in value.items()}
    tensor = torch.tensor([float(text) for text in value["values"]], dtype=torch.float64)
    tensor = tensor.to(DTYPES[value["dtype"]]).reshape(value["shape"])
    if tensor.is_floating_point() and not value["isFixed"]:
        free.append(tensor.requires_grad_())
    return tensor


def encode(tensor):
    if tensor.dtype == torch.int64:
        tensor = tensor.int()
    values = [json.dumps(number) for number in tensor.detach().double().flatten().tolist()]
    return {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape), "values": values}


def repeated(pattern, like):
    values = [pattern[i % len(pattern)] for i in range(like.numel())]
    return torch.tensor(values, dtype=like.dtype).reshape(like.shape)


def answer(function, args, cotangent):
    free = []
    args = decode(args, free)
    options = args.pop() if isinstance(args[-1], dict) else {}
    result = function(*args, **options)
    outputs = [result] if torch.is_tensor(result) else list(result)
    found = {"outputs": [encode(output) for output in outputs]}
    if live := [output for output in outputs if output.requires_grad]:
        seeds = [repeated(cotangent, output) for output in live]
        found["gradients"] = [encode(g) for g in torch.autograd.grad(live, free, seeds, materialize_grads=True)]
    return found


def answers(name, question):
    function = eval(question["torch"])
    for index, sample in enumerate(question["samples"]):
        try:
            yield answer(function, sample["args"], question["cotangent"])
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            if sample["kind"] != "dtype" and "not implemented for" not in str(error):
                print(f"PyTorch refuses sample {index} of {name}: {error}", file=sys.stderr)
                refused.append(name)
            yield None


warnings.simplefilter("ignore")
torch.set_num_threads(1)
torch.backends.mkldnn.enabled = False  # its kernels differ from PyTorch's own at infinities
refused = []
json.dump({name: list(answers(name, question)) for name, question in json.load(sys.stdin).items()}, sys.stdout)
sys.exit(bool(refused))
