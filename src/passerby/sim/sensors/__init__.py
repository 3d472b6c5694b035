"""What a robot senses of the simulated world."""
