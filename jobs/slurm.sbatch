#!/bin/bash
# Starts Ray on the allocated nodes and trains. Activate an environment that has isotok, on a
# filesystem that all nodes share, then:
#
#   sbatch jobs/slurm.sbatch config.yaml
#
# With run.work_dir set, a job that is requeued does only what is left.

#SBATCH --job-name=isotok
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=32
#SBATCH --mem=64G
#SBATCH --time=04:00:00
#SBATCH --requeue

set -euo pipefail
config=${1:?Usage: sbatch slurm.sbatch CONFIG}

head=$SLURMD_NODENAME # This script runs on the first node.
port=$((20000 + SLURM_JOB_ID % 10000))
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0

# Ray would size itself by the whole node. The job's own limit is the same on each of its nodes.
memory=$(python -c 'from isotok.engine.machine import total_memory; print(total_memory())')
resources=(--num-cpus="$SLURM_CPUS_PER_TASK" --memory=$((memory * 7 / 10))
  --object-store-memory=$((memory / 5)))

# Slurm ends these steps when the script ends.
srun --nodes=1 --ntasks=1 --nodelist="$head" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  ray start --head --block --port="$port" "${resources[@]}" --include-dashboard=false &
head_step=$!

until ray status --address="$head:$port" > /dev/null 2>&1; do
  kill -0 "$head_step" # Give up if the head could not start.
  sleep 2
done

# Training uses these nodes as they join.
others=$((SLURM_JOB_NUM_NODES - 1))
if ((others > 0)); then
  srun --nodes="$others" --ntasks="$others" --exclude="$head" \
    --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    ray start --block --address="$head:$port" "${resources[@]}" &
fi

isotok train "$config" --set "run.address=$head:$port"
