#!/usr/bin/env bash
#SBATCH --job-name=kiln-part
#SBATCH --requeue
#SBATCH --open-mode=append
#
# One task of the array: part.sbatch PARTS FOLDER JOB...
# Slurm sends SIGTERM before it requeues a task, and Kiln answers that with a checkpoint.
set -euo pipefail

parts=$1
name=$2/$SLURM_ARRAY_TASK_ID
shift 2

# Slurm sets one of these for a task that it gives a GPU, depending on its version and its settings.
if [[ -n ${SLURM_JOB_GPUS-} || ${SLURM_GPUS_ON_NODE:-0} != 0 || ${CUDA_VISIBLE_DEVICES:-NoDevFiles} != NoDevFiles ]]; then
    # `auto` would pass over a GPU that does not work, and spend its hours on one core.
    automatic=cuda
else
    automatic=cpu
    export CUDA_VISIBLE_DEVICES=
fi
job=()
device=auto
while [[ $# -gt 0 ]]; do
    case $1 in
    --device) device=${2?--device needs a value} && shift ;;
    --device=*) device=${1#*=} ;;
    *) job+=("$1") ;;
    esac
    shift
done
[[ $device != auto ]] || device=$automatic

exec "${KILN:-kiln}" "${job[@]}" --device "$device" --part "$SLURM_ARRAY_TASK_ID/$parts" \
    --checkpoint "$name.checkpoint" --stats "$name.json" -o "$name.part"
