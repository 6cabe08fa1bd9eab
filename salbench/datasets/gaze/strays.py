"""What it means if fixations fall outside their images, and which option can mend it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from salbench.datasets.gaze.guards import DoubtfulFixationsError
from salbench.datasets.gaze.placing import is_inside, place_on_images
from salbench.datasets.gaze.recording import Gaze, TableFacts, all_points
from salbench.datasets.options import TruthOptions

# Observers seldom look away from the image for more of their fixations than this.
USUAL_SHARE_OUTSIDE = 0.1
MOST_SHARE_OUTSIDE = 0.25
_ACCEPT = "pass --accept outside to drop them"


@dataclass(frozen=True)
class Strays:
    """Judges the fixations outside the images."""

    read: Mapping[str, Gaze]  # in the file's coordinates
    images: Mapping[str, Gaze]  # the chosen ones, in the images' pixels
    options: TruthOptions
    table: TableFacts | None
    source: str

    def refuse_centred(self) -> None:
        """Stop if the coordinates count from the centre, and are not read so."""
        origin = self.options.origin or (self.table.origin if self.table else "top-left")
        if origin.startswith("centre") or not self._seem_centred():
            return
        raise DoubtfulFixationsError(
            f"{self.source}: the coordinates are spread about 0, as if they count from the centre; "
            f"{self._advice_on_centred()}, or pass --accept centred if they do not"
        )

    def refuse_many(self) -> None:
        """Stop if more lie outside than can be dropped without doubt."""
        is_outside = _is_outside(_shares(self.images))
        if is_outside.sum() > 2 and is_outside.mean() > MOST_SHARE_OUTSIDE:
            raise DoubtfulFixationsError(
                f"{self.source}: {is_outside.mean():.0%} of the fixations lie outside the images; "
                f"{self._advice_on_misplaced()}; if they really looked away, {_ACCEPT}"
            )

    def refuse_any(self) -> None:
        """Stop if any fixation lies outside its image."""
        for name, gaze in self.images.items():
            if len(strays := gaze.points[~is_inside(gaze)]):
                (height, width), (x, y) = gaze.frame, strays[0]
                raise DoubtfulFixationsError(
                    f"{self.source}: {len(strays)} of the fixations on {name} lie outside its "
                    f"{width}×{height} pixels, such as x={x:g}, y={y:g}; {self._advice_on_few()}"
                )

    def remarks(self) -> list[str]:
        """Say what may be misplaced, although it is scored."""
        if self._seem_on_screen():
            return [
                "So many fixations lie outside the images that the rest may be misplaced; "
                "if the coordinates are the screen's, pass --screen."
            ]
        shares = _shares(self.images)
        if len(shares) >= 30 and len(self.images) > 2 and np.quantile(shares, 0.97) < 0.55:
            return [
                "The fixations keep to the top left part of the images; check that they are in "
                "pixels, and were recorded at the images' present size."
            ]
        if self.table and self.table.on_screen and not self._is_screen_known():
            return [
                "The tracker's coordinates are taken as the images' own; if the images did not "
                "fill the screen, pass --screen and --placement."
            ]
        return []

    def _seem_centred(self) -> bool:
        """Return whether many coordinates are negative on both axes, or fit a centred origin."""
        is_negative = all_points(self.read) < 0
        if len(is_negative) < 8 or is_negative.any(axis=1).mean() <= MOST_SHARE_OUTSIDE:
            return False
        if _share_outside(self.images) <= USUAL_SHARE_OUTSIDE:  # the file states their place
            return False
        if 0.15 < is_negative.mean(axis=0).min() < 0.85:
            return True
        return bool(self.table) and _share_outside(self._centred()) <= USUAL_SHARE_OUTSIDE

    def _centred(self) -> dict[str, Gaze]:
        """Return the fixations as they would lie if the coordinates counted from the centre."""
        assert self.table
        options = replace(self.options, origin="centre", one_based=False)
        return place_on_images(self.read, options, self.table, self.source)

    def _advice_on_centred(self) -> str:
        if not self.table:
            return "save them as a table, whose origin can be chosen"
        centred = self._centred()
        directions = "--origin centre if y runs upwards, or --origin centre-y-down"
        if self.table.are_shares(self.options):
            if _share_outside(centred) > 0.005:
                return "they pass -0.5 or 0.5, as PsychoPy's units do, so convert them to pixels"
            return f"if the image's edges are at -0.5 and 0.5 on both axes, pass {directions}"
        if np.quantile(np.abs(_shares(centred) - 0.5), 0.95) < 0.08:
            return "they are too small for pixels, as degrees are, so convert them to pixels"
        return f"pass {directions}"

    def _advice_on_misplaced(self) -> str:
        if self.options.screen or self.options.placement:
            return "check --screen and --placement"
        points = all_points(self.read)
        if self.table and (points[:, 1] < 0).mean() > 0.85:
            return "y is negative nearly everywhere, so change its sign"
        if self._seem_on_screen():
            return (
                "they seem to be the screen's coordinates, so pass --screen WxH and --placement, "
                "or check the images' sizes"
            )
        return "check that the images have the size at which they were shown"

    def _advice_on_few(self) -> str:
        options = self.options
        if self.table and not (options.one_based or options.origin or self._is_screen_known()):
            shifted = {n: replace(gaze, points=gaze.points - 1) for n, gaze in self.images.items()}
            if not self.table.are_shares(options) and not _share_outside(shifted):
                return "pass --one-based if the table counts from 1, or else --drop-outside"
        if options.screen or options.placement:
            return "if --screen and --placement are right, pass --drop-outside"
        if self._seem_on_screen():
            return f"{self._advice_on_misplaced()}; if they really looked away, {_ACCEPT}"
        if self._can_take_screen():
            return (
                "if they are the screen's coordinates, pass --screen WxH and --placement; if only "
                "glances, --drop-outside"
            )
        return "pass --drop-outside"

    def _is_screen_known(self) -> bool:
        return bool(self.options.screen) or any(g.layout is not None for g in self.read.values())

    def _can_take_screen(self) -> bool:
        """Return whether `--screen` could bring a fixation into its image."""
        if not self.table or self.table.are_shares(self.options) or self._is_screen_known():
            return False
        return self.table.on_screen or not self.table.is_tracker

    def _seem_on_screen(self) -> bool:
        """Return whether more lie outside than glances explain, or all are shifted one way."""
        shares = _shares(self.images)
        strays = shares[_is_outside(shares)]
        if len(strays) <= 2 or not self._can_take_screen():
            return False
        is_shifted = (strays >= 0).all() and np.median(shares, axis=0).max() > 0.65
        is_from_corner = (self.options.origin or "top-left") == "top-left"
        if is_from_corner and (strays >= 0).all(axis=1).mean() < 0.75:
            return False  # a screen's coordinates are not negative
        return bool(is_shifted or len(strays) > USUAL_SHARE_OUTSIDE * len(shares))


def _shares(images: Mapping[str, Gaze]) -> np.ndarray:
    """Return all the fixations, with x and y as shares of their images' width and height."""
    shares = (gaze.points / gaze.frame[::-1] for gaze in images.values())
    return np.concatenate([np.empty((0, 2)), *shares])


def _is_outside(shares: np.ndarray) -> np.ndarray:
    return np.asarray(((shares < 0) | (shares >= 1)).any(axis=1))


def _share_outside(images: Mapping[str, Gaze]) -> float:
    is_outside = _is_outside(_shares(images))
    return float(is_outside.mean()) if len(is_outside) else 0.0
