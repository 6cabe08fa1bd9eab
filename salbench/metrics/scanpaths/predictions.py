"""A model's density for one fixation: what it makes of the real fixation, and a draw from it.

Both take one pass over the pixels. A density is never normalised for that, and its product with a
saccade kernel is never stored.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from salbench.arrays import LOG_OF_ZERO, as_plane, refuse_coordinates
from salbench.compiling import inlined, kernel
from salbench.metrics.fixations.blur import Shape
from salbench.metrics.fixations.distribution import EPS
from salbench.metrics.fixations.model_density import ModelDensity
from salbench.metrics.fixations.truth import read_only
from salbench.metrics.maps import resized
from salbench.metrics.scanpaths.saccades import SaccadeModel

_SAFE_TOTALS = 1e-100, 1e100  # between these, squares neither vanish nor overflow
# The series of 2**x, from its last term. For x between -0.5 and 0.5 the rest is under 3e-16.
_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(12, -1, -1))
_LEAST_EXACT = 1e-300  # smaller numbers lose digits, and then become 0
_LOG2_OF_E = 1 / math.log(2)


class AtFixation(NamedTuple):
    bits: float  # over a uniform density
    auc: float
    nss: float


class _Sums(NamedTuple):
    """Sums and counts of all the pixels, against the value of one."""

    value: float
    rows: np.ndarray  # each row's sum
    squares: float  # of the differences from the value
    below: int
    equal: int
    negative: int


def predict(
    model: Any, history: np.ndarray, shape: Shape, *, log: bool
) -> "Prediction | LogPrediction":
    """Ask a next-fixation model for its density on an image of this shape."""
    if isinstance(model, SaccadeModel) and model.density.shape == shape and len(history):
        return Prediction(model.density, model.table, model.corner(history))
    density = model(history.copy())  # so that a model cannot change the recording
    if isinstance(density, ModelDensity):
        return Prediction(density.at_size(shape))
    what = "log-density" if log else "density"
    plane = as_plane(density, f"next fixation's {what}", check_finite=False)
    if plane.shape == shape:
        return LogPrediction(plane) if log else Prediction(plane)
    refuse_coordinates(plane, shape)
    values = ModelDensity(plane, log=log).at_size(shape)
    if log and values.min() < _LEAST_EXACT:
        return LogPrediction(_with_lost_logarithms(values, plane))
    return Prediction(values)


def _with_lost_logarithms(values: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Return a resized density's logarithms. Where it rounded to 0, take the model's nearest."""
    from scipy.special import logsumexp

    logs = logs.astype(float)
    nearest = resized(logs, values.shape, "nearest")
    shifted = nearest - (logsumexp(logs) - math.log(logs.size / values.size * values.sum()))
    lost = np.where(nearest > LOG_OF_ZERO, shifted, -np.inf)
    return np.log(values, out=lost, where=values >= _LEAST_EXACT)


class Prediction:
    """A density up to a factor: `values`, times the part of `table` that starts at `corner`."""

    def __init__(
        self, values: np.ndarray, table: np.ndarray | None = None, corner: tuple[int, int] = (0, 0)
    ) -> None:
        height, width = values.shape
        self._values = read_only(np.ascontiguousarray(values, dtype=float))
        self._left = corner[1]
        if table is None:  # one row of ones serves all the rows
            self._table, self._rows = np.ones((1, width), np.float32), np.zeros(height, np.int64)
        else:
            self._table, self._rows = table, np.arange(height) + corner[0]

    def at(self, row: int, column: int) -> AtFixation:
        """Score a fixation on this pixel. A probability of 0 counts as 2⁻⁵², as for maps."""
        return _scores(self._checked_sums(row, column), self._values.size)

    def draw(self, rng: np.random.Generator) -> tuple[float, float]:
        """Return x and y of the middle of a random pixel."""
        row = _drawn(self._checked_sums(0, 0).rows, rng)
        return _drawn(self._row(row), rng) + 0.5, row + 0.5

    def sums(self, row: int, column: int) -> _Sums:
        """Add up and count the pixels against this one, whatever their values."""
        value, rows = float(self._row(row)[column]), np.empty(len(self._values))
        counted = _add_up(self._values, self._table, self._rows, self._left, value, rows)
        return _Sums(value, rows, *counted)

    def _checked_sums(self, row: int, column: int) -> _Sums:
        sums = self.sums(row, column)
        if sums.negative or not _SAFE_TOTALS[0] < sums.rows.sum() < _SAFE_TOTALS[1]:
            # This says what is wrong with the density, or else brings it to a safe scale.
            self._values = read_only(ModelDensity(self._values).values)
            return self.sums(row, column)
        return sums

    def _row(self, row: int) -> np.ndarray:
        values = self._values[row]
        return values * self._table[self._rows[row], self._left : self._left + len(values)]


class LogPrediction:
    """A density by its natural logarithms, which still tell apart pixels that round to 0."""

    def __init__(self, logs: np.ndarray) -> None:
        dtype = np.float32 if logs.dtype == np.float32 else float
        self._logs = read_only(np.ascontiguousarray(logs, dtype=dtype))

    def at(self, row: int, column: int) -> AtFixation:
        """Score a fixation on this pixel, from each pixel's probability over the fixated one's."""
        log, size = float(self._logs[row, column]), self._logs.size
        total, squares, below, equal = _add_up_ratios(self._logs.ravel(), log)
        if log > LOG_OF_ZERO and total < _SAFE_TOTALS[1]:
            return _scores(_Sums(1.0, np.array([total]), squares, below, equal, 0), size)

        # The fixation is next to impossible, or the model's array is wrong.
        values, highest = self._exponentials()
        scores = Prediction(values).at(row, column)
        if log > LOG_OF_ZERO:
            scores = scores._replace(bits=(log - highest - math.log(values.mean())) / math.log(2))
        return scores._replace(auc=_auc(below, equal, size))

    def draw(self, rng: np.random.Generator) -> tuple[float, float]:
        """Return x and y of the middle of a random pixel."""
        return Prediction(self._exponentials()[0]).draw(rng)

    def _exponentials(self) -> tuple[np.ndarray, float]:
        """Return the density over its highest value, and the logarithm of that value."""
        highest = float(self._logs.max())
        if not math.isfinite(highest):
            as_plane(self._logs, "next fixation's log-density")  # which says what is wrong
        values = np.subtract(self._logs, highest, dtype=float)
        return np.exp(values, out=values), highest


def _scores(sums: _Sums, size: int) -> AtFixation:
    total = sums.rows.sum()
    above_mean = sums.value - total / size
    variance = sums.squares / size - above_mean**2
    nss = above_mean / math.sqrt(variance) if sums.equal < size and variance > 0 else 0.0
    bits = math.log2((sums.value / total or EPS) * size)
    return AtFixation(bits, _auc(sums.below, sums.equal, size), nss)


def _auc(below: int, equal: int, size: int) -> float:
    return (below + equal / 2) / size


def _drawn(weights: np.ndarray, rng: np.random.Generator) -> int:
    """Return a random index, with a probability in proportion to its weight."""
    running = weights.cumsum()
    return int(np.searchsorted(running / running[-1], rng.random(), side="right"))


@kernel(fastmath={"reassoc"})
def _add_up(
    values: np.ndarray,
    table: np.ndarray,
    table_rows: np.ndarray,
    left: int,
    probe: float,
    row_sums: np.ndarray,
) -> tuple[float, int, int, int]:
    squares, below, equal, negative = 0.0, 0, 0, 0
    for i in range(len(values)):
        row, factors, total = values[i], table[table_rows[i], left:], 0.0
        for j in range(len(row)):
            value = row[j] * factors[j]
            total += value
            squares += (value - probe) * (value - probe)
            below += value < probe
            equal += value == probe
            negative += value < 0
        row_sums[i] = total
    return squares, below, equal, negative


@inlined
def _exp(x: float) -> float:
    """Return e**x, kept between 2**-1000 and 2**1000. A loop with `math.exp` is not vectorised."""
    power = x * _LOG2_OF_E
    power = -1000.0 if power < -1000 else power  # unlike `max`, this keeps a NaN
    power = 1000.0 if power > 1000 else power
    whole = np.rint(power)
    fraction = power - whole
    # The even and the odd terms are summed apart, so that neither waits for the other.
    even, odd = _SERIES[0], _SERIES[1]
    for coefficient in _SERIES[2::2]:
        even = even * (fraction * fraction) + coefficient
    for coefficient in _SERIES[3::2]:
        odd = odd * (fraction * fraction) + coefficient
    of_the_fraction = even + odd * fraction
    # A float's exponent starts at bit 52, and is stored with 1023 added. Adding 2**52 puts a whole
    # number into the lowest bits, from where it is shifted to that place.
    exponent = np.float64(whole + (2.0**52 + 1023)).view(np.int64) << 52
    return of_the_fraction * np.int64(exponent).view(np.float64)


@kernel(fastmath={"reassoc", "contract"})
def _add_up_ratios(logs: np.ndarray, probe: float) -> tuple[float, float, int, int]:
    """Add up each pixel's density over that of the logarithm `probe`, and count against it."""
    total, squares, below, equal = 0.0, 0.0, 0, 0
    for i in range(len(logs)):
        ratio = _exp(logs[i] - probe)
        total += ratio
        squares += (ratio - 1) * (ratio - 1)
        below += logs[i] < probe
        equal += logs[i] == probe
    return total, squares, below, equal
