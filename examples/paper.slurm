#!/bin/bash
#SBATCH --job-name=pred
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=64
#SBATCH --mem=0
#SBATCH --time=48:00:00
#SBATCH --requeue

# The paper's four stages on 2 x 8 GPUs. Submit it from the checkout, and again to resume.
# All nodes must see data/ and runs/ at the same paths. Further arguments go to `pred train`.
set -euo pipefail
head=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)

srun --kill-on-bad-exit .venv/bin/torchrun \
    --nnodes "$SLURM_NNODES" --nproc-per-node 8 \
    --rdzv-backend c10d --rdzv-endpoint "$head:29500" --rdzv-id "$SLURM_JOB_ID" \
    --module -- pred_train --preset paper --general data --out runs/paper "$@"
