"""What the parameters of the region-based methods have in common."""

from typing import Annotated

from pydantic import Field

from salbench.algorithms.parameters import MethodParameters

# Graphs are dense matrices, so memory grows with the square of this.
MOST_SUPERPIXELS = 2000

SuperpixelCount = Annotated[
    int, Field(ge=10, le=MOST_SUPERPIXELS, description="number of superpixels asked of SLIC")
]
Sharpness = Annotated[float, Field(gt=0, le=30, description="1/σ² of the colour affinity")]
CutMerges = Annotated[
    int, Field(ge=0, le=4, description="times that pixels are grouped for a cut; 0 cuts exactly")
]


class RegionParameters(MethodParameters):
    # The methods' constants in pixels were chosen on images of about this size.
    max_side: int | None = Field(500, ge=16, description="larger images are reduced to this")


class BoundaryParameters(RegionParameters):
    """For the methods that fix the size of a superpixel and not their number."""

    superpixel_area: int = Field(600, ge=16, description="pixels in a superpixel")
    remove_frame: bool = Field(True, description="crop an artificial frame first")

    def superpixels(self, shape: tuple[int, ...]) -> int:
        """Return how many superpixels to ask for in an image of this shape."""
        return min(max(round(shape[0] * shape[1] / self.superpixel_area), 1), MOST_SUPERPIXELS)
