"""Ways to learn, and the training loop they share."""
