"""The commands of docs/ci.md and the files of examples/ci, run in a repository."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.git import commit, environment, git, needs_git
from tests.test_docs import ROOT, blocks

MODEL = "def saliency(image):\n    return image[..., {channel}] / 255\n"


@needs_git
def test_from_a_baseline_to_the_commit_that_made_it_worse(project, tmp_path):
    folder, summary = project.folder, tmp_path / "summary.md"
    shutil.copytree(ROOT / "examples" / "ci", folder / "ci")
    set_baseline, check, show_history, bisect = blocks("ci.md", "sh")
    workflow = yaml.safe_load((folder / "ci/github-actions.yml").read_text())
    (step,) = (each for each in workflow["jobs"]["regression"]["steps"] if "shell" in each)
    assert step["shell"] == "bash" and step["run"].startswith(check.strip())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {"PATH": path, "GITHUB_STEP_SUMMARY": str(summary), "TMPDIR": str(tmp_path)}

    def shell(script, code=0):
        """Run a script as GitHub's `shell: bash` does, and return what it printed."""
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=folder,
            env=environment() | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def change(model, **settings):
        config = yaml.safe_load((ROOT / "examples/ci/config.yaml").read_text())
        config |= {"datasets": ["shapes"], "own_datasets": project.settings["own_datasets"]}
        project.write("ci/config.yaml", yaml.safe_dump(config | settings))
        project.write("model.py", model)
        return commit(folder)

    project.write(".gitignore", "out/\n")
    good = change(MODEL.format(channel=0))
    shell(set_baseline)
    git(folder, "tag", "v1")

    change("def saliency(:")
    assert shell(step["run"], code=2) == "## No verdict: the run failed\n"
    shell(f"sh ci/bisect.sh ci/baseline.json '{tmp_path}/out'", code=125)
    other_images = change(MODEL.format(channel=0), limit=3)
    change(MODEL.format(channel=0))
    bad = change(MODEL.format(channel=1))
    git(folder, "commit", "--allow-empty", "--message", "A later commit")
    summary.unlink()
    shell(step["run"], code=1)
    assert summary.read_text(encoding="utf-8").startswith("## Regression: ")

    printed = shell(bisect.replace("git bisect reset", "git bisect log; git bisect reset"))
    assert f"{bad} is the first bad commit" in printed
    assert f"git bisect skip {other_images}" in printed

    # The loss is accepted. `out` holds its run already.
    shell(set_baseline.partition("\n")[2])
    table = shell(show_history, code=1)
    assert table.startswith("## First worse at ")
    commits = re.findall(r"^\| \w+\.json \| (\S+)", table, re.MULTILINE)
    assert commits == [good[:7], git(folder, "rev-parse", "HEAD~")[:7]]
