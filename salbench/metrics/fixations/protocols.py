"""The conventions on which the tools for fixations differ, and each tool's choices."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from salbench.metrics.definitions import Kind, Metric, Protocol, limited
from salbench.metrics.fixations.blur import Border
from salbench.metrics.fixations.catalogue import FIXATION_METRICS


@dataclass(frozen=True, kw_only=True)
class FixationProtocol(Protocol):
    kind: ClassVar[Kind] = "fixations"
    known_metrics: ClassVar[dict[str, Metric]] = FIXATION_METRICS
    common_fields: ClassVar[tuple[str, ...]] = ("resize", "count_repeats")
    count_repeats: bool = True  # a pixel fixated twice counts twice
    weigh_by_fixations: bool = False  # in the means of auc, sauc, nss and the likelihoods
    judd_jitter: bool = True  # break ties as noise would on average
    stepped_sauc: bool = False  # thresholds 0.1 apart, rather than exact
    sample_deviation: bool = False  # in NSS
    subtract_minimum: bool = False  # before SIM and IG; a negative minimum always is
    regularise: Literal["after normalising", "before normalising"] = "after normalising"
    baseline: Literal["center", "uniform"] = "center"  # of IG
    density_border: Border = "zero"
    density_level: float = limited(0.1, gt=0, lt=1)  # of the density's maximum, for auc_density
    # The density's blur is the first there is of the user's σ, these two, and the data set's σ.
    sigma: float | None = limited(None, gt=0, le=10_000)  # in pixels
    density_cycles: float | None = limited(None, ge=0.01, le=10_000)  # of a Fourier low-pass
    emd_cells: Literal["area", "cubic"] = "area"

    def measuring_fields(self, metric: str) -> set[str]:
        return self.fields_of(metric) - {"weigh_by_fixations"}

    @property
    def baseline_label(self) -> str:
        """What information gain is measured from, unless a method is named instead."""
        return "a centre Gaussian" if self.baseline == "center" else "a uniform density"

    def describe_density(self, sigma: float | None, dataset_sigma: float | None = None) -> str:
        """Say how fixations are blurred, given the user's σ and the data set's."""
        sigma = sigma or self.sigma
        if sigma is None and self.density_cycles:
            cycles = f"{self.density_cycles:g} cycles an image"
            return f"Densities are the fixations after MIT's Fourier low-pass at {cycles}."
        sigma = sigma or dataset_sigma
        blur = "1/35 of the longer side" if sigma is None else f"{sigma:g} px"
        return f"Densities are the fixations blurred with a sigma of {blur}."


FIXATION_PROTOCOLS = (
    FixationProtocol(
        name="qian2013",
        description="Qian et al. 2013: exact AUC of fixation points, averaged over images",
        metrics=("auc", "sauc", "nss", "cc", "sim", "kl", "auc_judd", "auc_borji", "ig"),
    ),
    FixationProtocol(
        name="mit",
        description="The MIT benchmark's MATLAB code, with its random steps averaged out",
        metrics=("auc_judd", "auc_borji", "sauc", "nss", "cc", "sim", "kl", "ig", "auc"),
        resize="bicubic",
        count_repeats=False,
        stepped_sauc=True,
        sample_deviation=True,
        subtract_minimum=True,
        density_cycles=8,
        emd_cells="cubic",
        revision=2,
    ),
    FixationProtocol(
        name="pysaliency",
        description="pysaliency's defaults, without jitter: every fixation weighs the same",
        metrics=("auc", "auc_judd", "sauc", "nss", "cc", "sim", "kl", "ig"),
        resize="corner-aligned",
        weigh_by_fixations=True,
        judd_jitter=False,
        regularise="before normalising",
        baseline="uniform",
        density_border="reflect",
    ),
)
