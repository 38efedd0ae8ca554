"""What is kept of each run, and how today differs from the earlier ones."""
