"""A figure of a column's width: its layout, its legend, its footnote and its files."""

import io
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text
from PIL import Image

from salbench.reports.figures.style import DPI, LEADING, SMALL, inches_of, wrap
from salbench.runs.record import ReportSettings

_MARGIN = 0.04  # inches, like every length here
_TALLEST_PICTURE = 7.6
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class PaperFigure:
    def __init__(self, settings: ReportSettings, notes: list[str], flags: str = "") -> None:
        """Start a figure. Its `flags`, such as "synthetic", stay on a picture in any case.

        That matters when the notes go into the caption.
        """
        self.width = settings.inches
        self.single = self.width < 5.5
        self.figure = Figure((self.width, self.width), dpi=DPI)
        self.canvas = FigureCanvasAgg(self.figure)
        self.notes, self.caption, self._flags = " ".join(filter(None, notes)), "", ""
        if settings.figures.footnote == "caption":
            self.notes, self.caption, self._flags = "", self.notes, flags
        self.has_pictures = False
        self._legend: Any = None

    def panels(self, rows: int = 1, columns: int = 1, **sharing: Any) -> list[Axes]:
        return list(self.figure.subplots(rows, columns, squeeze=False, **sharing).flat)

    def picture_panel(self) -> Axes:
        self.has_pictures = True
        side = _MARGIN / self.width
        return self.figure.add_axes((side, 0, 1 - 2 * side, 1))

    def legend(
        self, entries: list[tuple[Artist, str]], *, below: bool = False, **options: Any
    ) -> Any:
        """Add a legend beside the panels, or below them where they would get too narrow."""
        handles, labels = zip(*entries, strict=True)
        widest = max(inches_of(label, 8) for label in labels) * 1.05 + 0.53
        self._legend_below = below or self.single or len(labels) > 22
        columns = max(1, min(len(labels), int(self.width / widest))) if self._legend_below else 1
        place: Any = "lower center" if self._legend_below else "center right"
        self._legend = self.figure.legend(handles, labels, loc=place, ncols=columns, **options)
        for text in self._legend.get_texts():
            if "\n" in text.get_text():
                text.set_linespacing(LEADING)
        return self._legend

    def lay_out(self, height: float) -> None:
        """Fit the panels into `height`, with the legend and the footnote around them."""
        legend_width, legend_height = self._inches(self._legend) if self._legend else (0, 0)
        beside = self._legend is not None and not self._legend_below
        foot = self._footnote(self.width)
        bottom = foot + (0 if beside else legend_height)
        height = max(height, legend_height + 2 * _MARGIN) if beside else height
        self.figure.set_size_inches(self.width, bottom + height)
        share = 1 / (bottom + height)
        if self._legend:
            self._legend.set_bbox_to_anchor((0, foot * share, 1, 1 - foot * share))
        across = 1 - (legend_width + _MARGIN) / self.width if beside else 1
        self.figure.subplots_adjust(0.1, (bottom + 0.4) * share, 0.98 * across, 1 - 0.2 * share)
        # From so near a start, one pass does what the constrained layout does in two.
        engine = TightLayoutEngine(pad=0.5, w_pad=1.2, h_pad=1, rect=(0, bottom * share, across, 1))
        # Run once, and not again for each format as a figure's own engine would be.
        engine.execute(self.figure)
        if any([_uncrowd_labels(ax, 40) for ax in self.figure.axes]):  # noqa: C419
            engine.execute(self.figure)

    def lay_out_picture(self, widest: float = np.inf, *, below: float = 0) -> None:
        """Give the one panel all the width that its labels leave, and the height that follows.

        `below` is the room to keep free under it, as for a colour bar.
        """
        (ax,) = self.figure.axes
        names = [self._inches(label)[0] + 0.04 for label in ax.get_yticklabels()]
        left = _MARGIN + max(names, default=0)
        aspect = ax.get_data_ratio()
        width = min(self.width - left - _MARGIN, _TALLEST_PICTURE / aspect, widest)
        left += (self.width - left - _MARGIN - width) / 2
        ax.set_aspect("auto")
        ax.set_position((left / self.width, 0, width / self.width, 1))
        _uncrowd_labels(ax, 90)
        top = _MARGIN + max((self._inches(t)[1] + 0.04 for t in ax.get_xticklabels()), default=0)
        foot = self._footnote(self.width) + _MARGIN + below
        height = foot + width * aspect + top
        self.figure.set_size_inches(self.width, height)
        ax.set_position(
            (left / self.width, foot / height, width / self.width, width * aspect / height)
        )

    def vector(self, format: str) -> bytes:
        file = io.BytesIO()
        self.figure.savefig(file, format=format, metadata=_UNDATED[format])
        return file.getvalue()

    def pixels(self) -> np.ndarray:
        self.canvas.draw()
        return cv2.cvtColor(np.asarray(self.canvas.buffer_rgba()), cv2.COLOR_RGBA2RGB)

    def _footnote(self, width: float) -> float:
        """Write the notes along the bottom, and return the height that they take."""
        flags = self._flags if self.has_pictures else ""
        if not (notes := self.notes or flags):
            return _MARGIN
        lines = wrap(notes, width - 3 * _MARGIN, SMALL)
        text = self.figure.text(
            _MARGIN,
            _MARGIN,
            "\n".join(lines),
            transform=self.figure.dpi_scale_trans,
            size=SMALL,
            color="#444444",
            va="bottom",
            linespacing=LEADING,
            parse_math=False,
        )
        return self._inches(text)[1] + 2 * _MARGIN

    def _inches(self, artist: Artist) -> tuple[float, float]:
        box = artist.get_window_extent(self.canvas.get_renderer())
        return box.width / DPI, box.height / DPI


def png(pixels: np.ndarray) -> bytes:
    """Encode RGB pixels as a PNG that records its resolution."""
    file = io.BytesIO()
    # The default level takes nearly twice as long, for a file that is only 1% smaller.
    Image.fromarray(pixels).save(file, format="PNG", dpi=(DPI, DPI), compress_level=3)
    return file.getvalue()


def _uncrowd_labels(ax: Axes, degrees: int) -> bool:
    """Break the horizontal axis's labels into lines, or else turn them, if they would touch."""
    low, high = sorted(ax.get_xlim())
    labels = [label for label in ax.get_xticklabels() if low <= label.get_position()[0] <= high]
    if not _touch(labels):
        return False
    places, texts = [label.get_position()[0] for label in labels], [t.get_text() for t in labels]
    ax.set_xticks(places, [text.replace(" ", "\n") for text in texts], linespacing=LEADING)
    if _touch(ax.get_xticklabels()):
        if degrees == 90 or any("\n" in text for text in texts):
            ax.set_xticks(places, texts, rotation=90)
        else:
            ax.set_xticks(places, texts, rotation=degrees, ha="right", rotation_mode="anchor")
    return True


def _touch(labels: list[Text]) -> bool:
    boxes = [label.get_window_extent() for label in labels]
    return any(right.x0 - left.x1 < 0.04 * DPI for left, right in pairwise(boxes))
