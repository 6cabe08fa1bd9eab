# Save this as .github/workflows/saliency.yml. It has not been run on GitHub.
name: Saliency

on: pull_request

permissions:
  contents: read

jobs:
  regression:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      # It lists salbench and your method's libraries. Pin their versions, or a new release of one
      # can change a score in a pull request that has nothing to do with it.
      - run: pip install --requirement requirements.txt
      - name: Keep the downloaded data set
        uses: actions/cache@v4
        with:
          path: data
          key: data-${{ hashFiles('ci/config.yaml') }}
      - name: Compare with the baseline
        shell: bash # named, so that it runs with pipefail and tee cannot hide the exit code
        run: sh ci/check.sh | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Keep the page of the images that changed most
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: comparison
          path: out/comparison
          if-no-files-found: ignore
