"""The two small networks that turn the backbone's tokens into a map, and their files."""

from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from salbench.algorithms.learned import read_arrays
from salbench.errors import InputError
from salbench.neural.backbone import Features, normalise
from salbench.neural.weights import find_head

# The layers are built as wide as the file states, before their weights are compared with it.
MAX_CHANNELS = 100_000


class Head(nn.Module):
    """Gives (N, members, CELLS × rows, CELLS × columns) logits."""

    KIND: ClassVar[str]
    TOKENS: ClassVar[int]  # in the backbone's input
    BLOCKS: ClassVar[tuple[int, ...]]
    CELLS: ClassVar[int]  # of the output, on a token's side

    def __init__(self, channels: int) -> None:
        super().__init__()
        # Of the training images' tokens.
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))

    def standardised(self, features: Features) -> Features:
        mean, deviation = (each.to(features.tokens.dtype) for each in (self.mean, self.deviation))
        return features._replace(tokens=(features.tokens - mean) / deviation)

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights, in half precision."""
        return {
            name: (values.half() if values.is_floating_point() else values).numpy()
            for name, values in self.state_dict().items()
        }

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """A shipped head by its name, or a trained one from its file."""
        expected = f"one of dinov2's heads for {cls.KIND}"
        arrays = read_arrays(find_head(source), expected)
        arrays.pop("provenance", None)
        try:
            weights = {name: torch.tensor(array) for name, array in arrays.items()}
            channels = len(weights["mean"])
            if not 0 < channels <= MAX_CHANNELS:
                raise ValueError("no backbone has that many channels")
            with torch.random.fork_rng(devices=[]):
                head = cls(channels)
            head.load_state_dict(weights)
        except (KeyError, ValueError, RuntimeError, TypeError):
            raise InputError(f"{source} is not {expected}") from None
        return head.eval()


class ObjectHead(Head):
    """A coarse map from the tokens, whose outline is then corrected from the photograph."""

    KIND, TOKENS, BLOCKS, CELLS = "objects", 768, (6, 9, 12), 8

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        width = 64
        self.trunk = Trunk(channels, len(self.BLOCKS), width, dropout=0.1, attention=True)
        self.coarse = _subdivision(width, 1, cells=4)
        self.detail = _subdivision(width, 8, cells=4)
        self.photo = nn.Sequential(
            nn.Conv2d(3, 16, 4, stride=2, padding=1, bias=False), nn.BatchNorm2d(16), nn.ReLU()
        )
        self.correction = nn.Sequential(
            _convolution(1 + 8 + 16, 16),
            _convolution(16, 16, dilation=2),
            nn.Conv2d(16, 4, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, features: Features) -> Tensor:
        grid = self.trunk(self.standardised(features))
        size = [self.CELLS * side for side in grid.shape[2:]]
        photo = functional.interpolate(
            features.pixels.permute(0, 3, 1, 2).float(), size, mode="bilinear"
        )
        coarse = self.coarse(grid)
        cues = [torch.tanh(coarse / 2), self.detail(grid)]
        cues.append(self.photo(normalise(photo.permute(0, 2, 3, 1))))
        stacked = torch.cat(cues, dim=1).contiguous(memory_format=torch.channels_last)
        enlarged = functional.interpolate(coarse.float(), size, mode="bilinear")
        return enlarged + self.correction(stacked)


class FixationHead(Head):
    """Three networks that learn apart, each with a centre bias. Their mean beats any one."""

    KIND, TOKENS, BLOCKS, CELLS = "fixations", 432, (3, 6, 9, 12), 2

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        width, members = 48, 3
        self.members = nn.ModuleList(
            nn.Sequential(
                Trunk(channels, len(self.BLOCKS), width, dropout=0.5, attention=False),
                _subdivision(width, 1, cells=self.CELLS),
            )
            for _ in range(members)
        )

    def forward(self, features: Features) -> Tensor:
        features = self.standardised(features)
        logits = torch.cat([member(features) for member in self.members], dim=1).float()
        # A Gaussian to start from. The trunks know each position, and learn what it lacks.
        squares = _positions(*logits.shape[2:])[..., 2:].to(logits.device)
        return logits - 2 * squares.sum(dim=-1)


class Trunk(nn.Module):
    """Narrows the tokens to (N, width, rows, columns), and lets each see its surroundings."""

    def __init__(
        self, channels: int, blocks: int, width: int, *, dropout: float, attention: bool
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.tokens = nn.Linear(channels, width)
        self.summary = nn.Linear(channels // blocks, width)
        nn.init.zeros_(self.summary.weight)
        self.position = nn.Linear(4, width)
        self.norm = nn.BatchNorm2d(width)
        self.near = _convolution(width, width)
        self.attention = None
        if attention:
            self.attention = nn.TransformerEncoderLayer(
                width, 2, 2 * width, dropout=0, batch_first=True, norm_first=True
            )
        self.far = nn.ModuleList(_convolution(width, width, dilation) for dilation in (2, 4))

    def forward(self, features: Features) -> Tensor:
        tokens, summary, _ = features
        count, rows, columns, channels = tokens.shape
        if self.training:  # whole channels are dropped: a draw for each value would cost the most
            tokens = tokens * functional.dropout(
                tokens.new_ones(count, 1, 1, channels), self.dropout
            )
        summary = functional.layer_norm(summary, summary.shape[1:])
        # One vector per image is easily learned by heart, so it is held back.
        scene = 0.3 * self.summary(functional.dropout(summary, 0.5, self.training))
        position = self.position(_positions(rows, columns).to(tokens.device))
        grid = self.tokens(tokens) + scene[:, None, None] + position
        grid = self.norm(grid.permute(0, 3, 1, 2)).relu()
        grid = grid + self.near(grid)
        if self.attention:
            sequence = self.attention(grid.permute(0, 2, 3, 1).flatten(1, 2))
            grid = sequence.unflatten(1, (rows, columns)).permute(0, 3, 1, 2)
        for convolution in self.far:
            grid = grid + convolution(grid)
        return grid


def _convolution(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


def _subdivision(inputs: int, outputs: int, *, cells: int) -> nn.Module:
    """Gives each token `cells` × `cells` positions."""
    return nn.Sequential(nn.Conv2d(inputs, outputs * cells**2, 1), nn.PixelShuffle(cells))


def _positions(rows: int, columns: int) -> Tensor:
    """(rows, columns, 4): x, y, x² and y², where the image spans -1 to 1."""
    axes = [(2 * torch.arange(side) + 1) / side - 1 for side in (rows, columns)]
    y, x = torch.meshgrid(*axes, indexing="ij")
    return torch.stack([x, y, x * x, y * y], dim=-1)
