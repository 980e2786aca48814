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
DTYPES = {name: getattr(torch, name) for name in "bool uint8 int32 int64 float32 float64 complex64 complex128".split()}


# ---- For the records' expressions, which see this file's names ----


def dims_of(x, dim):
    """A reduction's `dim` as a list."""
    return [dim] if isinstance(dim, int) else dim or list(range(max(x.ndim, 1)))


def promoted(a, b):
    return [tensor.to(torch.result_type(a, b)) for tensor in (a, b)]


def by_parts(function):
    """A function that only moves elements, for the complex numbers on which PyTorch has no derivative of it."""

    def extended(*args, **options):
        if not args[0].is_complex():
            return function(*args, **options)
        parts = [[part(arg) if torch.is_tensor(arg) else arg for arg in args] for part in (torch.real, torch.imag)]
        return torch.complex(*(function(*each, **options) for each in parts))

    return extended


def real_dft(x, inverse=False, doubled=False, scale=1):
    weights = torch.ones(x.shape[-1] if inverse else x.shape[-1] // 2 + 1, dtype=x.real.dtype)
    weights[1:-1] = (1 + doubled) / (1 + inverse)
    return scale * (torch.fft.irfft(x * weights, norm="forward") if inverse else torch.fft.rfft(x) * weights)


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


def unless_padding(lengths, step, value, otherwise):
    return value if lengths is None else torch.where(lengths[:, None] > step, value, otherwise)


def recur(terms, weight, h, c0=None, bias=None, projection=None, lengths=None, cell="lstm", reverse=False):
    c, steps = h[:, :0] if c0 is None else c0, []
    for step in list(range(len(terms)))[:: -1 if reverse else 1]:
        by_state, new_c = F.linear(h, weight, bias), c
        if cell == "lstm":
            i, f, g, o = (terms[step] + by_state).chunk(4, 1)
            gates = [i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()]
            new_c = gates[1] * c + gates[0] * gates[2]
            new_h = gates[3] * new_c.tanh()
            gates += [new_c.tanh()] if projection is None else [new_c.tanh(), new_h]
            new_h = new_h if projection is None else F.linear(new_h, projection)
        elif cell == "gru":
            r, z, _ = (terms[step] + by_state).sigmoid().chunk(3, 1)
            n = (terms[step].chunk(3, 1)[2] + r * by_state.chunk(3, 1)[2]).tanh()
            new_h, gates = (1 - z) * n + z * h, [r, z, by_state.chunk(3, 1)[2], n]
        else:
            new_h = getattr(torch, cell)(terms[step] + by_state)
            gates = [new_h]
        h, c = unless_padding(lengths, step, new_h, h), unless_padding(lengths, step, new_c, c)
        steps.append((h, c, unless_padding(lengths, step, torch.cat(gates, 1), 0)))
    return [torch.stack(parts[:: -1 if reverse else 1]) for parts in zip(*steps)]


def recur_backward(gates, weight, before, gh, gc=None, projection=None, lengths=None, cell="lstm", reverse=False):
    dh, dc, steps = torch.zeros_like(gh[0]), torch.zeros_like(before[0][:, : None if cell == "lstm" else 0]), []
    for step in list(range(len(gates)))[:: 1 if reverse else -1]:
        dh, dc = dh + gh[step], dc if gc is None else dc + gc[step]
        kept, old, dproduct, new_dc = gates[step].split(before.shape[2], 1), before[step], dh[:, :0], dc
        if cell == "lstm":
            i, f, g, o, t = kept[:5]
            dout, dproduct = (dh, dproduct) if projection is None else (dh @ projection, dh)
            total = dc + dout * o * (1 - t * t)
            parts = [total * g * i * (1 - i), total * old * f * (1 - f), total * i * (1 - g * g), dout * t * o * (1 - o)]
            dterms, new_dc = torch.cat(parts, 1), total * f
        elif cell == "gru":
            r, z, by_state, n = kept
            dn = dh * (1 - z) * (1 - n * n)
            both = [dn * by_state * r * (1 - r), dh * (old - n) * z * (1 - z)]
            dterms, dproduct = torch.cat([*both, dn], 1), torch.cat([*both, dn * r], 1)
        else:
            dterms = dh * (1 - kept[0] ** 2) if cell == "tanh" else dh * (kept[0] > 0)
        new_dh = dproduct @ weight + dh * z if cell == "gru" else dterms @ weight
        dh, dc = unless_padding(lengths, step, new_dh, dh), unless_padding(lengths, step, new_dc, dc)
        steps.append((unless_padding(lengths, step, dterms, 0), unless_padding(lengths, step, dproduct, 0)))
    return [*(torch.stack(parts[:: 1 if reverse else -1]) for parts in zip(*steps)), dh, dc]


def leading_signs(rows):
    """The sign of the largest element of each row."""
    return rows.gather(-1, rows.abs().argmax(-1, True)).sign().detach() if rows.numel() else rows.new_ones(1, 1)


def eigh(a, uplo="L"):
    values, vectors = torch.linalg.eigh(a, uplo)
    return values, vectors * leading_signs(vectors.mT).mT


def svd(a, full_matrices=True):
    u, s, vh = torch.linalg.svd(a, full_matrices)
    return u * leading_signs(vh).mT, s, vh * leading_signs(vh)


def qr(a, mode="reduced"):
    """PyTorch has no gradient in the mode "r"."""
    return (a.new_empty(0), torch.linalg.qr(a).R) if mode == "r" else torch.linalg.qr(a, mode)


def lstsq(a, b, rcond=None, driver=None):
    x, residuals, rank, values = torch.linalg.lstsq(a, b, rcond, driver=driver)
    return x, residuals, rank, torch.linalg.svdvals(a) if values.numel() else values


def swap_rows(x, pivots, reverse=False):
    order = list(range(x.shape[-2]))
    for i, pivot in list(enumerate(pivots.tolist()))[:: -1 if reverse else 1]:
        order[i], order[pivot - 1] = order[pivot - 1], order[i]
    return x[..., order, :]


# ---- Questions and answers ----


def from_data(numbers, shape, dtype):
    """The parts of complex numbers alternate."""
    tensor = torch.tensor(numbers, dtype=torch.float64)
    return (torch.view_as_complex(tensor.reshape(-1, 2)) if dtype.is_complex else tensor).to(dtype).reshape(shape).clone()


def data(tensor):
    return (torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor).double().flatten().tolist()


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
    tensor = from_data([float(text) for text in value["values"]], value["shape"], DTYPES[value["dtype"]])
    if (tensor.is_floating_point() or tensor.is_complex()) and not value["isFixed"]:
        free.append(tensor.requires_grad_())
    return tensor


def encode(tensor):
    if tensor.dtype == torch.int64:
        tensor = tensor.int()
    values = [json.dumps(number) for number in data(tensor.detach())]
    return {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape), "values": values}


def repeated(pattern, like):
    values = [pattern[i % len(pattern)] for i in range(len(data(like)))]
    return from_data(values, like.shape, like.dtype)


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
