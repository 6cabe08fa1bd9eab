"""The standard data sets: where each comes from and how it is laid out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Archive:
    """A file to download."""

    file: str
    url: str
    checksum: str | None
    megabytes: int  # an estimate, to announce before downloading
    # Pattern in the archive -> folder of the data set. By default its folders are kept.
    take: dict[str, str] = field(default_factory=dict)
    mirrors: Sequence[str] = ()  # tried in turn if `url` fails


def kept_archive(archive: Archive, data_dir: Path) -> Path:
    """Return where an archive is kept after its download, or where a user may put it."""
    return data_dir / "downloads" / archive.file


@dataclass(frozen=True)
class Source:
    """A standard data set: its size, its folders, and the archives that hold it."""

    label: str
    folder: str  # under the data directory
    size: int
    images: str
    truth: str
    archives: tuple[Archive, ...] = ()  # none: it is generated, or the user supplies it
    truth_format: Literal["masks", "fixation-maps", "fixation-file", "toronto"] = "masks"
    sigma: float | None = None  # of fixation densities, as a share of the longer side
    former_sigma: float | None = None  # that of 0.2.0, if it was another
    note: str = ""
    keep: Callable[[str], bool] | None = None  # picks a subset of the folder by name
    synthetic: bool = False
    spellings: tuple[str, ...] = ()  # besides its name in any case and punctuation
    other_layout: tuple[str, ...] = ()  # other folders of its photos and its masks

    @property
    def kind(self) -> Literal["objects", "fixations"]:
        return "objects" if self.truth_format == "masks" else "fixations"


def is_ecssd_tuning_image(name: str) -> bool:
    # Many of the first images are also in SOD.
    return int(name) > 200 and int(name) % 5 == 0


def _duts(half: str, size: int, megabytes: int, sha256: str, *spellings: str) -> Source:
    label = f"DUTS-{half}"
    url = f"https://saliencydetection.net/duts/download/{label}.zip"
    archives = (Archive(f"{label}.zip", url, f"sha256:{sha256}", megabytes),)
    images, masks = f"{label}/{label}-Image", f"{label}/{label}-Mask"
    return Source(label, label.lower(), size, images, masks, archives, spellings=spellings)


_MIT = "https://people.csail.mit.edu/tjudd/WherePeopleLook"
_OSIE = "https://github.com/NUS-VIP/predicting-human-gaze-beyond-pixels"
_ECSSD = "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD"
_OMRON = "https://saliencydetection.net/dut-omron/download"
_BERKELEY = "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR"
_SOD_COMMIT = "b4696d6846611529ff5a246ff892a4fd548a70c2"
_DUTS_TE_SHA256 = "d9905c33307e1d35c397604a701ed87f019acf060033076eec633f13a2eb8104"
_DUTS_TR_SHA256 = "ce61e023c8f59d022b4d46981cf16813b83d089242e6489a45630d83962ea058"
_TUNED_ON_ASD = "said to contain ASD's images, on which parameters were tuned"

_MSRA_B = Archive(
    "MSRA-B.zip",
    "https://mftp.mmcheng.net/Data/MSRA-B.zip",
    "sha256:1c82ee25d81284922c1d3bd7be971d1010999bb7a85b6fefc5d3246ee07937d8",
    110,
)
_ECSSD_SOURCE = Source(
    "ECSSD",
    "ecssd",
    1000,
    "images",
    "ground_truth_mask",
    (
        Archive(
            "images.zip",
            f"{_ECSSD}/images.zip",
            "sha256:7d5dce1a21c6d82e2f9617c00ad7eae2de5ded9320e8c59a01b4c731d210ea47",
            68,
        ),
        Archive(
            "ground_truth_mask.zip",
            f"{_ECSSD}/ground_truth_mask.zip",
            "sha256:dc0a9f11f2adee2737d95b28f9567a0a5de33f78743447c097ceb4d42f281a31",
            2,
        ),
    ),
    note="includes 160 tuning images",
)

SOURCES = {
    "toronto": Source(
        "Toronto",
        "toronto",
        120,
        "eyetrackingdata/fixdens/Original Image Set",
        "eyetrackingdata/fixdens/origfixdata.mat",
        (
            Archive(
                "eyetrackingdata.zip",
                "http://www-sop.inria.fr/members/Neil.Bruce/eyetrackingdata.zip",
                "md5:38d5c02217060d4d2d1a4649cc632af1",
                12,
            ),
        ),
        truth_format="toronto",
        sigma=19.5 / 681,
        spellings=("bruce",),
    ),
    "mit1003": Source(
        "MIT1003",
        "mit1003",
        1003,
        "ALLSTIMULI",
        "ALLFIXATIONMAPS",
        (
            Archive(
                "ALLSTIMULI.zip",
                f"{_MIT}/ALLSTIMULI.zip",
                "md5:0d7df8b954ecba69b6796e77b9afe4b6",
                235,
            ),
            Archive("ALLFIXATIONMAPS.zip", f"{_MIT}/ALLFIXATIONMAPS.zip", None, 30),
        ),
        truth_format="fixation-maps",
        sigma=25 / 1024,
        note="used for training and tuning",
    ),
    "osie": Source(
        "OSIE",
        "osie",
        700,
        "data/stimuli",
        "data/eye/fixations.mat",
        (
            Archive(
                "predicting-human-gaze-beyond-pixels.zip",
                f"{_OSIE}/archive/4a467890fcb40a2fec04cdded552760942bac7a4.zip",
                None,
                75,
                take={"*/data/stimuli/*.jpg": "data/stimuli", "*/data/eye/*.mat": "data/eye"},
            ),
        ),
        truth_format="fixation-file",
        sigma=24 / 800,
    ),
    "cat2000": Source(
        "CAT2000",
        "cat2000",
        2000,
        "trainSet/Stimuli",
        "trainSet/FIXATIONLOCS",
        (
            Archive(
                "trainSet.zip",
                "http://saliency.mit.edu/trainSet.zip",
                "md5:56ad5c77e6c8f72ed9ef2901628d6e48",
                800,
            ),
        ),
        truth_format="fixation-maps",
        sigma=40 / 1920,  # as on the MIT/Tübingen benchmark
        former_sigma=38 / 1920,
        spellings=("cat2000-train",),
    ),
    "msra10k": Source(
        "MSRA10K",
        "msra10k",
        10000,
        "MSRA10K_Imgs_GT/Imgs",
        "MSRA10K_Imgs_GT/Imgs",
        (
            Archive(
                "MSRA10K_Imgs_GT.zip",
                "https://mftp.mmcheng.net/Data/MSRA10K_Imgs_GT.zip",
                None,
                195,
            ),
        ),
        note=_TUNED_ON_ASD,
    ),
    "msra-b": Source("MSRA-B", "msra-b", 5000, "MSRA-B", "MSRA-B", (_MSRA_B,), note=_TUNED_ON_ASD),
    "asd": Source(
        "ASD",
        "asd",
        1000,
        "images",
        "binarymasks",
        (
            replace(_MSRA_B, take={"**/*.jpg": "images"}),
            Archive(
                "binarymasks.zip",
                "https://ivrl.epfl.ch/wp-content/uploads/2018/08/binarymasks.zip",
                None,
                5,
                take={"**/*.bmp": "binarymasks"},
            ),
        ),
        note="used for tuning",
        spellings=("msra1000", "msra1k"),
    ),
    "ecssd": _ECSSD_SOURCE,
    "ecssd-tuning": replace(
        _ECSSD_SOURCE,
        label="ECSSD tuning",
        size=160,
        note="used for tuning",
        keep=is_ecssd_tuning_image,
    ),
    "ecssd-held-out": replace(
        _ECSSD_SOURCE,
        label="ECSSD held out",
        size=840,
        note="",
        keep=lambda name: not is_ecssd_tuning_image(name),
    ),
    "dut-omron": Source(
        "DUT-OMRON",
        "dut-omron",
        5168,
        "DUT-OMRON-image",
        "pixelwiseGT-new-PNG",
        (
            Archive(
                "DUT-OMRON-image.zip",
                f"{_OMRON}/DUT-OMRON-image.zip",
                "sha256:217ac4ed3893a318c28639a1212fd7086f71c56f70dcf0d033c36d97b001f789",
                115,
            ),
            Archive(
                "DUT-OMRON-gt-pixelwise.zip.zip",
                f"{_OMRON}/DUT-OMRON-gt-pixelwise.zip.zip",
                "sha256:8307bb97db7ab3b2eb2ea8004404d67a15d9e4086079e150db6811563d2ec8e3",
                10,
            ),
        ),
        spellings=("dut-o", "omron"),
    ),
    "sod": Source(
        "SOD",
        "sod",
        300,
        "images",
        "masks",
        (
            Archive(
                "BSR_bsds500.tgz",
                f"{_BERKELEY}/BSR_bsds500.tgz",
                "sha256:97e49d31764f3912f0c4122707d53062ac9e783ba0f095e447a4d53c1a41af8e",
                70,
                take={
                    "BSR/BSDS500/data/images/train/*.jpg": "images",
                    "BSR/BSDS500/data/images/val/*.jpg": "images",
                },
            ),
            # The official archive has only each observer's outlines, not the masks in common use.
            Archive(
                "sal_eval_toolbox.zip",
                f"https://github.com/ArcherFMY/sal_eval_toolbox/archive/{_SOD_COMMIT}.zip",
                None,
                23,
                take={"*/tools/GroundTruth/SOD/*.png": "masks"},
            ),
        ),
    ),
    "duts-te": _duts("TE", 5019, 140, _DUTS_TE_SHA256, "duts-test", "duts", "dut-te"),
    "duts-tr": replace(
        _duts("TR", 10553, 280, _DUTS_TR_SHA256, "duts-train", "dut-tr"),
        note="used for training and tuning",
    ),
    "pascal-s": Source(
        "PASCAL-S",
        "pascal-s",
        850,
        "images",
        "masks",
        spellings=("pascal",),
        other_layout=("datasets/imgs/pascal", "datasets/masks/pascal"),
    ),
    "hku-is": Source("HKU-IS", "hku-is", 4447, "imgs", "gt", spellings=("hku",)),
    "synthetic-objects": Source(
        "Synthetic objects", "synthetic-objects", 24, "images", "masks", synthetic=True
    ),
    "synthetic-fixations": Source(
        "Synthetic fixations",
        "synthetic-fixations",
        24,
        "images",
        "fixations",
        truth_format="fixation-maps",
        sigma=0.03,
        synthetic=True,
    ),
}
