"""Training dinov2's heads. The backbone sees each image and its mirror image once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from salbench.algorithms.learned import Example
from salbench.errors import InputError
from salbench.neural.backbone import PATCH, Backbone, Features, fit_to_grid
from salbench.neural.heads import FixationHead, Head, ObjectHead

MOST_VIEWS = 2048  # their features stay in memory, at 2.2 MB each
BATCH = 8
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05

# What a head should give for an example: (example, the photo's shape, the output's shape).
Target = Callable[[Example, tuple[int, ...], tuple[int, int]], np.ndarray]
Loss = Callable[[Tensor, Tensor], Tensor]


class View(NamedTuple):
    features: Features
    target: Tensor  # (1, 1, height, width)


def train_objects(
    examples: Sequence[Example], rng: np.random.Generator, epochs: int = 8
) -> dict[str, np.ndarray]:
    """The head for objects, from photographs with masks."""
    return _train(ObjectHead, _coverage, _overlap_loss, examples, rng, epochs)


def train_fixations(
    examples: Sequence[Example], rng: np.random.Generator, epochs: int = 4
) -> dict[str, np.ndarray]:
    """The head for fixations, from photographs with fixation points."""
    return _train(FixationHead, _counts, _likelihood_loss, examples, rng, epochs)


def _coverage(example: Example, _: tuple[int, ...], shape: tuple[int, int]) -> np.ndarray:
    return cv2.resize(example.mask(), shape[::-1], interpolation=cv2.INTER_AREA) / 255


def _counts(example: Example, photo: tuple[int, ...], shape: tuple[int, int]) -> np.ndarray:
    x, y = example.fixations().T + 0.5
    return np.histogram2d(y, x, shape, [(0, photo[0]), (0, photo[1])])[0]


def _overlap_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy plus soft intersection over union."""
    maps = logits.sigmoid()
    both = (maps * masks).sum(dim=(2, 3))
    either = (maps + masks).sum(dim=(2, 3)) - both
    entropy = functional.binary_cross_entropy_with_logits(logits, masks)
    return entropy + (1 - (both + 1) / (either + 1)).mean()


def _likelihood_loss(logits: Tensor, counts: Tensor) -> Tensor:
    """The negative log-likelihood of a fixation, summed over the members."""
    log_densities = logits.flatten(2).log_softmax(dim=2)
    return -(log_densities * counts.flatten(2)).sum() / counts.sum().clamp(min=1)


def _train(
    kind: type[Head],
    target: Target,
    loss: Loss,
    examples: Sequence[Example],
    rng: np.random.Generator,
    epochs: int,
) -> dict[str, np.ndarray]:
    if not examples:
        raise InputError(f"there are no images to train dinov2's head for {kind.KIND} on")
    # Twice as fast where the processor has bfloat16, and many times slower where it has not.
    processor = Path("/proc/cpuinfo")
    is_reduced = processor.is_file() and "avx512_bf16" in processor.read_text()
    backbone = Backbone(dtype=torch.bfloat16 if is_reduced else torch.float32)
    views = _views(kind, target, backbone, examples, rng)
    batches = [batch for _ in range(epochs) for batch in _epoch(views, rng)]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**32)))
        head = _untrained(kind, views)
        optimiser = torch.optim.AdamW(
            head.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, LEARNING_RATE, total_steps=len(batches), pct_start=0.15
        )
        for batch in batches:
            tokens, summary, pixels = map(torch.cat, zip(*(v.features for v in batch), strict=True))
            dtype = backbone.model.dtype
            with torch.autocast("cpu", torch.bfloat16, enabled=is_reduced):
                logits = head(Features(tokens.to(dtype), summary.to(dtype), pixels))
            optimiser.zero_grad()
            loss(logits, torch.cat([view.target for view in batch])).backward()
            optimiser.step()
            schedule.step()
    return head.arrays()


def _views(
    kind: type[Head],
    target: Target,
    backbone: Backbone,
    examples: Sequence[Example],
    rng: np.random.Generator,
) -> list[View]:
    """Every image, and then their mirror images, in random order up to MOST_VIEWS."""
    order = rng.permutation(len(examples))
    chosen = [(examples[index], mirrored) for mirrored in (False, True) for index in order]
    views = []
    for example, mirrored in chosen[:MOST_VIEWS]:
        photo = example.photo()
        pixels = fit_to_grid(photo, kind.TOKENS)
        height, width = (side // PATCH * kind.CELLS for side in pixels.shape[1:3])
        truth = torch.tensor(target(example, photo.shape, (height, width)))[None, None].float()
        if mirrored:
            pixels, truth = pixels.flip(2), truth.flip(3)
        features = backbone(pixels, kind.BLOCKS)
        views.append(View(features._replace(tokens=features.tokens.bfloat16()), truth))
    return views


def _epoch(views: Sequence[View], rng: np.random.Generator) -> list[list[View]]:
    """Every view once, in batches of one shape each."""
    by_shape = defaultdict(list)
    for index in rng.permutation(len(views)):
        by_shape[views[index].target.shape].append(index)
    batches = [
        [views[index] for index in part]
        for indices in by_shape.values()
        for part in np.array_split(indices, -(-len(indices) // BATCH))
    ]
    return [batches[index] for index in rng.permutation(len(batches))]


def _untrained(kind: type[Head], views: Sequence[View]) -> Head:
    sample = torch.cat([view.features.tokens[0, ::3, ::3].flatten(0, 1) for view in views[::8]])
    head = kind(sample.shape[1])
    head.deviation, head.mean = torch.std_mean(sample.float(), dim=0)
    head.deviation.clamp_(min=1e-3)
    return head.to(memory_format=torch.channels_last)
