#!/usr/bin/env bash
# usage: includes.sh FOLDER PREFIX...
# Fails if a file in FOLDER includes one of ours or of MLIR's whose path starts with no PREFIX.
set -euo pipefail
folder=$1
shift
allowed=$(IFS='|' && echo "llvm/|support/|$*")
include='^\s*#\s*include\s*'
if grep -rnP "$include(?=\"|<(mlir|compiler|dialect|passes|verifier)/).((?!$allowed)|.*\.\./)" "$folder"; then
  echo "error: $folder may include only from ${allowed//|/ }; CMakeLists.txt has the layers" >&2
  exit 1
fi
