# The runtime environment of a plain Ray job, for nodes that have isotok installed.
# `isotok submit` does all this for you, and also sends the package and brings the output back.
#
#   cd jobs
#   ray job submit --address http://HEAD:8265 --runtime-env ray-job.yaml -- python -m isotok train config.yaml
#
# Anyone who can open Ray's dashboard can read this file's values, so put no credentials in it.
working_dir: .
excludes: [Dockerfile, kuberay.yaml, slurm.sbatch]
env_vars:
  OPENBLAS_NUM_THREADS: "1"
