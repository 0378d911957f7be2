"""Loading, devices, batches and the scheduler."""
