# One Slurm job array (the slurm extra). Nodes need the working folder, and a tracking server: docs/cluster.md.
defaults:
  - submitit_slurm

cpus_per_task: 2 # also the job's threads
mem_gb: 2
timeout_min: 60
array_parallelism: 100
partition: null
