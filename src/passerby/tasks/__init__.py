"""Scene, robot, sensors, reward, ending and curriculum, joined into environments."""
