#!/bin/sh
# For `git bisect run sh bisect.sh BASELINE OUT`. Keep this file and both of those outside the
# repository, since each commit that git checks out would replace or remove them.
#
# git takes every exit code from 1 to 127 for a bad commit, except 125, which skips the commit.
# Only compare's 1 means a regression. A run that fails, or compare's 2, says nothing of the scores.

salbench run --config ci/config.yaml --out "${2:?give BASELINE and OUT}" || exit 125
salbench compare "$1" "$2"
case $? in
    0) exit 0 ;;
    1) exit 1 ;;
    *) exit 125 ;;
esac
