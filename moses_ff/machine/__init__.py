"""What a job may use: memory, scratch disk, and workers here or on a cluster."""
