#!/bin/bash
# Starts Ray on the allocated nodes and trains. Activate an environment that has isotok, on a
# filesystem that all nodes share, then:
#
#   sbatch --mem=64G jobs/slurm.sbatch config.yaml [more options of isotok train]
#
# The memory is not set below, because Slurm would then refuse --mem-per-cpu.
#
# With run.work_dir set, a job that is requeued does only what is left.

#SBATCH --job-name=isotok
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=32
#SBATCH --time=04:00:00
#SBATCH --requeue

set -euo pipefail
config=${1:?Usage: sbatch slurm.sbatch CONFIG [OPTION]...}

head=$SLURMD_NODENAME # This script runs on the first node.
port=$((20000 + SLURM_JOB_ID % 10000))
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0

# Ray's own temporary folder belongs to whoever ran it first on a node, so each job gets another.
# The paths of the sockets in it must be short. It stays after a failure, with Ray's logs.
parent=${RAY_TMPDIR:-${TMPDIR:-/tmp}}
((${#parent} <= 24)) || parent=/tmp
RAY_TMPDIR=$(mktemp --dry-run "$parent/ray.XXXXXX")
export RAY_TMPDIR
on_every_node=(srun --overlap --mem=0 --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES")
"${on_every_node[@]}" mkdir --parents --mode=700 "$RAY_TMPDIR"

# Ray and isotok are given the job's limits, or they would size themselves by the whole node.
ray_options=(--block --num-cpus="$SLURM_CPUS_PER_TASK")
train_options=(--set "run.address=$head:$port")
mib=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * SLURM_CPUS_PER_TASK))}
if ((mib > 0)); then # With --mem=0, the job does have the whole node.
  store=$((mib / 5))
  own=$((mib / 4 < 1024 ? mib / 4 : 1024)) # For Ray's own processes.
  budget=$((mib - store - own))
  ray_options+=(--object-store-memory=$((store << 20)) --memory=$((budget << 20)))
  train_options+=(--set "run.memory=${budget}MiB")
fi

# Slurm ends these steps when the script ends.
srun --nodes=1 --ntasks=1 --nodelist="$head" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  ray start --head --port="$port" --include-dashboard=false "${ray_options[@]}" &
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
    ray start --address="$head:$port" "${ray_options[@]}" &
fi

isotok train "$config" "${train_options[@]}" "${@:2}"
timeout 60 "${on_every_node[@]}" rm -rf "$RAY_TMPDIR" || true # A node may have been lost.
