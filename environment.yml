# conda env create --file environment.yml && conda activate salbench
name: salbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - cloudpickle>=3
  - h5py>=3.11
  - jinja2>=3.1
  - markupsafe>=2.1.3
  - matplotlib-base>=3.10
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=11
  - platformdirs>=4
  - py-opencv>=4.10=headless*
  - pydantic>=2.9
  - pyyaml>=6.0.1
  - requests>=2.32
  - rich>=13
  - scikit-image>=0.25
  - scikit-learn>=1.5
  - scipy>=1.14
  - tenacity>=9.1.4
  - threadpoolctl>=3.5
  - tifffile>=2024.8
  - urllib3>=2.2
  # The extras emd, neural and onnx
  - pot>=0.9.4
  - pytorch>=2.5
  - transformers>=4.56
  - onnx>=1.16
  - onnxruntime>=1.19
  # Development
  - hypothesis
  - mypy
  - pytest
  - pytest-xdist
  - ruff
  - torchmetrics
  - uv
  # pip adds Snakemake, SPAMS, a recent kornia-rs and hdf5storage, and what else the tests need.
  - pip
  - pip:
      - --editable .[dev]
