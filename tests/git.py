"""Git repositories for tests, which no setting of the user's affects."""

import os
import shutil
import subprocess

import pytest

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@example.org",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@example.org",
}


def environment():
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    return inherited | SETTINGS


def git(folder, *arguments):
    command = ["git", *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment(), text=True).strip()


def commit(folder, message="A change"):
    """Commit all of a folder's files, in a new repository if it has none. Return the commit."""
    git(folder, "init", "-q")
    git(folder, "add", "--all")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")
