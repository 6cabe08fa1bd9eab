import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from salbench.errors import InputError
from salbench.prediction.building import build
from salbench.prediction.choice import Choice
from salbench.prediction.declarations import OwnMethod
from salbench.prediction.kinds.onnx_models import load_model
from salbench.prediction.onnx_settings import OnnxModel

PHOTO = np.random.default_rng(0).integers(0, 256, (12, 20, 3), dtype=np.uint8)
RED = PHOTO[..., 0] / 255


def save(file, shape, dtype=TensorProto.FLOAT, axis=1, channel=0, inputs=("image",), **saving):
    """A model whose outputs are one channel of its input, and the input itself."""
    nodes = [helper.make_node("Gather", ["image", "channel"], ["map"], axis=axis)]
    nodes.append(helper.make_node("Identity", ["image"], ["copy"]))
    graph = helper.make_graph(
        nodes,
        "net",
        [helper.make_tensor_value_info(name, dtype, shape) for name in inputs],
        [helper.make_tensor_value_info(name, dtype, None) for name in ("map", "copy")],
        [numpy_helper.from_array(np.array([channel]), "channel")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, file, **saving)
    return file


def pictures(file, images, batch_size=None, **settings):
    own = OwnMethod(onnx=OnnxModel(model=file, **settings), batch_size=batch_size)
    model = build(Choice(name="net", label="net", base="net", definition=own))
    return [each.picture(None) for each in model.predict(images, 0)]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "net.onnx"


def test_the_stated_preprocessing_is_applied(file):
    settings = {
        "channels": "bgr",
        "activation": "sigmoid",
        "mean": [0.5, 0, 0],
        "std": [0.25, 1, 1],
    }
    expected = 1 / (1 + np.exp(-(PHOTO[..., 2] / 255 - 0.5) / 0.25))
    assert pictures(save(file, None), [PHOTO], **settings)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("dtype", ["FLOAT", "FLOAT16", "DOUBLE", "UINT8"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [([1, 3, "h", "w"], 1), (["n", "h", "w", 3], 3), ([3, 12, 20], 0), ([12, 20, 3], 2)],
)
def test_type_and_layout_are_read_from_the_model(file, dtype, shape, axis):
    save(file, shape, getattr(TensorProto, dtype), axis)
    assert pictures(file, [PHOTO])[0] == pytest.approx(RED, abs=1e-3)


@pytest.mark.parametrize(
    ("sides", "size", "expected"),
    [([6, 10], None, (6, 10)), ([6, "w"], None, (6, 20)), (["h", "w"], (4, 5), (4, 5))],
)
def test_the_size_is_the_models_or_the_stated_one(file, sides, size, expected):
    function = load_model(OnnxModel(model=save(file, [1, 3, *sides]), size=size))
    assert function(PHOTO).shape == (1, 1, *expected)
    assert function(PHOTO).mean() == pytest.approx(RED.mean(), abs=0.005)
    assert function.device == "cpu"


def test_a_model_of_one_channel_gets_grey(file):
    grey = PHOTO @ [0.299, 0.587, 0.114] / 255
    assert pictures(save(file, [1, 1, 12, 20]), [PHOTO])[0] == pytest.approx(grey, abs=0.003)


def test_a_landscape_model_takes_a_portrait_image_of_the_same_sides(file):
    portrait = np.zeros((20, 12, 3), np.uint8)
    portrait[10:] = 255
    (picture,) = pictures(save(file, [1, 3, 12, 20]), [portrait])
    assert picture.shape == (20, 12)
    assert (picture[:9].max(), picture[11:].min()) == (0, 1)


@given(
    batch=st.sampled_from(["n", 1, 3]), widths=st.lists(st.integers(18, 20), min_size=1, max_size=7)
)
def test_batches_give_each_image_its_own_map(tmp_path_factory, batch, widths):
    file = save(tmp_path_factory.mktemp("onnx") / "net.onnx", [batch, 3, "h", "w"])
    images = [np.roll(PHOTO, shift, axis=0)[:, :width] for shift, width in enumerate(widths)]
    for image, picture in zip(images, pictures(file, images, batch_size=8), strict=True):
        assert picture == pytest.approx(image[..., 0] / 255, abs=1e-6)


def test_a_free_batch_axis_takes_the_batch_in_one_call(file, monkeypatch):
    function = load_model(OnnxModel(model=save(file, ["n", 3, 6, 10])))
    run, fed = function.session.run, []
    monkeypatch.setattr(function.session, "run", lambda *a: fed.append(a[1]) or run(*a))
    function([PHOTO, PHOTO[:9], PHOTO[:, :7]])
    assert [feed["image"].shape for feed in fed] == [(3, 3, 6, 10)]


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ({}, {"size": (8, 8)}, r"takes shape \[1, 3, 6, 10\], not size \[8, 8\]"),
        ({}, {"layout": "nhwc"}, "not that of an image in the layout nhwc"),
        ({}, {"output": 2}, r"no output 2; choose from 0 \(map\), 1 \(copy\)"),
        ({}, {"output": "copy"}, "not a map of one channel"),
        ({}, {"providers": ["MadeUp"]}, "has no MadeUp; choose from .*CPUExecutionProvider"),
        ({"shape": [1, 180]}, {}, "not that of an image"),
        ({"dtype": TensorProto.INT32}, {}, r"takes tensor\(int32\)"),
        ({"dtype": TensorProto.UINT8}, {"mean": (1, 1, 1)}, "leave out scale, mean and std"),
        ({"inputs": ("image", "depth")}, {}, r"2 inputs \(image, depth\)"),
    ],
)
def test_what_does_not_fit_is_named(file, model, settings, message):
    with pytest.raises(InputError, match=message):
        pictures(save(file, **{"shape": [1, 3, 6, 10]} | model), [PHOTO], **settings)


def test_a_provider_that_does_not_start_is_not_replaced_by_the_cpu(file, monkeypatch):
    monkeypatch.setattr("onnxruntime.InferenceSession.get_providers", lambda _: ["Other"])
    with pytest.raises(InputError, match="CPUExecutionProvider did not start"):
        pictures(save(file, None), [PHOTO])


def test_a_damaged_file_is_named(file):
    file.write_text("version https://git-lfs")
    with pytest.raises(InputError, match=r"net\.onnx could not be loaded"):
        pictures(file, [PHOTO])


@pytest.mark.parametrize("name", ["net.onnx.data", "权重" * 30])
def test_weights_in_another_file_are_found(file, name):
    assert OnnxModel(model=save(file, None)).files() == [file]
    save(file, None, channel=1, save_as_external_data=True, location=name, size_threshold=0)
    assert OnnxModel(model=file).files() == [file, file.with_name(name)]
    assert pictures(file, [PHOTO])[0] == pytest.approx(PHOTO[..., 1] / 255, abs=1e-6)
