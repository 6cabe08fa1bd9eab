"""From a table's coordinates to the image's pixels."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from salbench.datasets.corrections import TRACKER_FORMAT
from salbench.datasets.gaze.recording import LAYOUT, Gaze, TableFacts, all_points
from salbench.datasets.options import Origin, TruthOptions
from salbench.errors import InputError

# Shares are printed with a few digits, so whole pixels come back a little off.
_ROUNDING = 0.05


def place_on_images(
    images: Mapping[str, Gaze], options: TruthOptions, table: TableFacts, source: str
) -> dict[str, Gaze]:
    """Return the fixations in their images' pixels. Options come before what the file states."""
    if table.in_shares and (options.one_based or (options.screen and not table.on_screen)):
        unusable = "--one-based" if options.one_based else "--screen"
        raise InputError(f"{source} holds shares of the image; leave out {unusable}")
    in_shares = table.are_shares(options)
    _check_unit(all_points(images), options, in_shares, source)
    origin = options.origin or table.origin
    result = {}
    for name, gaze in images.items():
        points = _on_image(gaze, options, in_shares, origin, source)
        is_flipped = options.origin is None and origin != "top-left"
        is_moved = gaze.layout is not None and not options.screen
        is_moved = is_moved and not np.array_equal(points, _from_zero(gaze, options))
        corrections = gaze.corrections
        if is_flipped or is_moved:
            corrections += (TRACKER_FORMAT,)
        result[name] = replace(gaze, points=points, layout=None, corrections=corrections)
    return result


def is_inside(gaze: Gaze) -> np.ndarray:
    """Return whether each fixation lies inside the image."""
    within = (gaze.points >= 0) & (gaze.points < gaze.frame[::-1])
    return within[:, 0] & within[:, 1]


def _check_unit(points: np.ndarray, options: TruthOptions, in_shares: bool, source: str) -> None:
    """Raise InputError if shares seem to be read as pixels, or pixels as shares."""
    moving = points[(points != 0).any(axis=1)]  # 0,0 marks lost gaze in any unit
    if not len(moving):
        return
    near_one = np.mean((np.abs(moving - 0.5) < 1).all(axis=1))
    if options.coordinates is None and not in_shares and near_one > 0.8 and (moving % 1).any():
        raise InputError(
            f"{source} has coordinates between 0 and 1; pass --coordinates shares if the image's "
            "width and height are 1, or else convert them to pixels"
        )
    if in_shares and near_one < 0.5:
        advice = "leave out --coordinates" if options.coordinates else "pass --coordinates pixels"
        raise InputError(
            f"{source} has coordinates up to {points.max():g}, which are not shares; {advice} "
            "if they are pixels"
        )


def _on_image(
    gaze: Gaze, options: TruthOptions, in_shares: bool, origin: Origin, source: str
) -> np.ndarray:
    """Return one image's fixations in its own pixels, counted from its top left corner."""
    is_converted = in_shares or origin != "top-left" or gaze.layout is not None
    if not len(gaze.points) or not (is_converted or options.screen or options.placement):
        return _from_zero(gaze, options)
    size = np.array(gaze.frame[::-1], float)
    # Each of these has a row for each fixation, since observers' screens may differ.
    screen = _stated(gaze, "screen_width", "screen_height")
    corner, shown = _stated_place(gaze, size)
    if options.screen_shape:
        screen[:] = options.screen_shape[::-1]
    if options.screen or options.placement:
        corner[:] = np.nan
    lacks_screen, lacks_place = np.isnan(screen).any(axis=1), np.isnan(corner).any(axis=1)
    if options.placement and lacks_screen.any():
        raise InputError(f"--placement goes with --screen, which {source} does not state")
    if (lacks_screen & ~lacks_place).any() and (in_shares or origin != "top-left"):
        raise InputError(
            f"{source} does not state the screen's size; pass --screen and --placement"
        )
    screen[lacks_screen] = size

    if lacks_place.any():
        corner[lacks_place], shown[lacks_place] = _place_on(screen[lacks_place], size, options)
    points = _from_top_left(_from_zero(gaze, options), screen, in_shares, origin)
    if (shown == size).all():
        return points - corner
    return np.round((points - corner) * size / shown, 9)


def _from_zero(gaze: Gaze, options: TruthOptions) -> np.ndarray:
    """Return the points as they are if the first pixel is number 0."""
    return gaze.points - (1 if options.one_based else 0)


def _stated(gaze: Gaze, *roles: str) -> np.ndarray:
    """Return these values of the layout for each fixation, or NaN where the file lacks them."""
    if gaze.layout is None:
        return np.full((len(gaze.points), len(roles)), np.nan)
    return gaze.layout[:, [LAYOUT.index(role) for role in roles]]


def _stated_place(gaze: Gaze, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the image's top left corner on the screen, or NaN, and its size there."""
    shown = _stated(gaze, "width", "height")
    shown = np.where(shown > 0, shown, size)
    corner, centre = _stated(gaze, "left", "top"), _stated(gaze, "centre_x", "centre_y")
    return np.where(np.isnan(corner), np.floor(centre - shown / 2), corner), shown


def _place_on(
    screen: np.ndarray, size: np.ndarray, options: TruthOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Return the image's top left corner and its size, where `--placement` puts it."""
    differs = (screen != size).any(axis=1)
    if differs.any() and not options.placement:
        width, height = screen[differs][0]
        raise InputError(
            f"an image is {size[0]:g}×{size[1]:g} and the screen {width:g}×{height:g}; pass "
            "--placement centre if images were shown at their own size, or fit if they were scaled "
            "to fit"
        )
    if options.placement != "fit":
        return (screen - size) // 2, np.broadcast_to(size, screen.shape)
    shown = size * (screen / size).min(axis=1, keepdims=True)
    return (screen - shown) / 2, shown


def _from_top_left(
    points: np.ndarray, screen: np.ndarray, in_shares: bool, origin: Origin
) -> np.ndarray:
    """Return the points in pixels from the top left corner of the screen."""
    extent = np.ones_like(screen) if in_shares else screen
    x, y = points.T
    if origin == "bottom-left":
        # A whole number counts rows from the bottom, where row 0 is the last one.
        is_row_number = (y % 1 == 0) & (not in_shares)
        y = extent[:, 1] - y - np.where(is_row_number, 1, 0)
    elif origin != "top-left":
        x = x + extent[:, 0] / 2
        y = extent[:, 1] / 2 + (y if origin == "centre-y-down" else -y)
    points = np.column_stack([x, y])
    if not in_shares:
        return points
    at_edge, points = points == 1, points * screen
    if np.all(np.abs(points - np.rint(points)) < _ROUNDING):
        points = np.rint(points)
    return np.where(at_edge, points - 0.5, points)  # a share of 1 lies in the last pixel
