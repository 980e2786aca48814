"""Times a network's training step in native PyTorch. The task comes as JSON on standard input, and the milliseconds go out."""
import json
import statistics
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn


class Applying(nn.Module):
    def __init__(self, f, *parts):
        super().__init__()
        self.f, self.parts = f, nn.ModuleList(parts)

    def forward(self, x):
        return self.f(x, *self.parts)


def conv(layer):
    size = layer["size"]
    return nn.Conv2d(layer["from"], layer["to"], size, layer["stride"], size // 2, groups=layer["groups"], bias=False)


def embedding(layer):
    return nn.Embedding(layer["count"], layer["width"])


MAKERS = {
    "conv": conv,
    "batchNorm": lambda l: nn.BatchNorm2d(l["width"]),
    "layerNorm": lambda l: nn.LayerNorm(l["width"]),
    "linear": lambda l: nn.Linear(l["from"], l["to"]),
    "encoder": lambda l: nn.TransformerEncoderLayer(l["width"], l["heads"], l["hidden"], 0, "gelu", batch_first=True),
    "embedding": embedding,
    "positions": lambda l: Applying(lambda x, table: x + table(torch.arange(x.shape[1])), embedding(l)),
    "lstm": lambda l: Applying(lambda x, lstm: lstm(x)[0], nn.LSTM(l["from"], l["to"], batch_first=True)),
    "relu": lambda l: nn.ReLU(inplace=True),
    "relu6": lambda l: nn.ReLU6(inplace=True),
    "maxPool": lambda l: nn.MaxPool2d(l["size"], l["stride"], l["size"] // 2),
    "mean": lambda l: Applying(lambda x: x.mean(l["dims"])),
    "residual": lambda l: Applying(lambda x, f, g: f(x) + g(x), chain(l["body"]), chain(l["skip"])),
}


def chain(layers):
    return nn.Sequential(*(MAKERS[layer["kind"]](layer) for layer in layers))


task = json.load(sys.stdin)
torch.set_num_threads(task["threads"])
model, shape = chain(task["layers"]), task["shape"]
x = torch.rand(shape) * 2 - 1 if len(shape) > 2 else torch.randint(task["words"], shape)
y = torch.randint(task["classes"], shape[:1])
adam = torch.optim.Adam(model.parameters(), task["rate"], fused=True)


def step_ms():
    start = time.perf_counter()
    adam.zero_grad()
    F.cross_entropy(model(x), y).backward()
    adam.step()
    return (time.perf_counter() - start) * 1e3


step_ms(), step_ms()
samples = []
while len(samples) < 3 or sum(samples) < task["budgetMs"]:
    samples.append(step_ms())
print(statistics.median(samples))
