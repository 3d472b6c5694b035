"""Episodes, run folders and checkpoints on disk."""
