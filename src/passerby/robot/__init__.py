"""Readings in, a command out: the same code in the simulator and on a robot, without torch."""
