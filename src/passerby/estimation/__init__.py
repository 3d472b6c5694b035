"""From sensor readings to where things are. It runs on a robot, so it imports no torch."""
