"""Terms and objectives, and the algorithms that need nothing else."""
