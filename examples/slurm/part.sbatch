#!/usr/bin/env bash
#SBATCH --job-name=kiln-part
#SBATCH --requeue
#SBATCH --open-mode=append
#
# One task of the array: part.sbatch PARTS FOLDER JOB...
# Slurm sends SIGTERM before it requeues a task, and Kiln answers that with a checkpoint.
set -euo pipefail

parts=$1 name=$2/$SLURM_ARRAY_TASK_ID
shift 2
# Slurm names the GPUs that it allots here. A task that was given none must see none.
export CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES-}
exec "${KILN:-kiln}" "$@" --part "$SLURM_ARRAY_TASK_ID/$parts" \
    --checkpoint "$name.checkpoint" --stats "$name.json" -o "$name.part"
