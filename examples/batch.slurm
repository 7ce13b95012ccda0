#!/bin/bash
# Grids a folder of ICESat-2 granules on a cluster: sbatch batch.slurm GRANULES GRIDS
# Each task of the array takes every eighth granule, and runs one worker a core.
# After a time limit or a failed node, submit it again: finished grids are skipped.
#SBATCH --job-name=rbfkit
#SBATCH --array=1-8
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=04:00:00
set -eu

rbfkit batch grid "$1/*.h5" -o "$2/{stem}.nc" \
  --coords '/gt*/land_segments/longitude,/gt*/land_segments/latitude' \
  --values '/gt*/land_segments/terrain/h_te_best_fit' \
  --size 512 --shard auto --threads "$SLURM_CPUS_PER_TASK" \
  --report "$2/jobs-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.jsonl"
