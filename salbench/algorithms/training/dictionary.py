"""The long-term dictionary of Qian et al. 2013: eq. 1 on patches of an eye-tracking data set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from salbench.algorithms.learned import Example
from salbench.algorithms.parts.coding import spams_coding
from salbench.algorithms.parts.coding.colour_patches import PATCH, cut_patches, working_image
from salbench.algorithms.parts.coding.recipe import DictionaryRecipe
from salbench.algorithms.parts.coding.sparse_coding import initial_dictionary
from salbench.errors import InputError


def train_on_fixated_patches(
    examples: Sequence[Example], rng: np.random.Generator, **settings: Any
) -> dict[str, np.ndarray]:
    return train(examples, rng, **settings)


def train_on_random_patches(
    examples: Sequence[Example], rng: np.random.Generator, **settings: Any
) -> dict[str, np.ndarray]:
    """Train the control dictionary, on as many patches from each image but at random places."""
    return train(examples, rng, fixated=False, **settings)


def train(
    examples: Sequence[Example], rng: np.random.Generator, *, fixated: bool = True, **settings: Any
) -> dict[str, np.ndarray]:
    """Train a dictionary, and return its file's arrays: the `atoms` and their `recipe`.

    `settings` are the parameters of `qian2013` that `DictionaryRecipe` lists, such as `size`,
    `colour_space` and `centring`.
    """
    recipe = DictionaryRecipe(**settings)
    spams_coding.library()  # if it is missing, say so before reading any image
    samples = [_patches(example, rng, recipe, fixated=fixated) for example in examples]
    if not sum(map(len, samples)):
        raise InputError("a dictionary needs training images with at least one fixation")
    signals = rng.permutation(np.concatenate(samples))[: recipe.training_patches]
    start = initial_dictionary(signals, recipe.atoms, rng, start="signals")
    atoms = spams_coding.learn_dictionary(
        signals, start, recipe.penalty, passes=recipe.training_passes, online=True
    )
    return {"atoms": atoms, "recipe": np.array(recipe.model_dump_json())}


def _patches(
    example: Example, rng: np.random.Generator, recipe: DictionaryRecipe, *, fixated: bool
) -> np.ndarray:
    photo, points = example.photo(), example.fixations()
    places = (points + 0.5) / photo.shape[1::-1] if fixated else rng.random(points.shape)
    image = working_image(photo, recipe.size)
    extent = np.array(image.shape[1::-1])
    x, y = np.clip(np.rint(places * extent - PATCH / 2), 0, extent - PATCH).astype(int).T
    return cut_patches(
        image,
        y,
        x,
        colour_space=recipe.colour_space,
        centring=recipe.centring,
        pixel_scale=recipe.pixel_scale,
    )
