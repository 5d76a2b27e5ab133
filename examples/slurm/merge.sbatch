#!/usr/bin/env bash
#SBATCH --job-name=kiln-merge
#SBATCH --kill-on-invalid-dep=yes
#
# Joins the array's parts: merge.sbatch PARTS FOLDER MERGE OPTION...
set -euo pipefail

files=()
for ((part = 0; part < $1; part++)); do files+=("$2/$part.part"); done
shift 2
exec "${KILN:-kiln}" merge "${files[@]}" "$@"
