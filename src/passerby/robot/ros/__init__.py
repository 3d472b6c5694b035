"""ROS 2 over Cyclone DDS, with no ROS install. It needs the extra `ros`."""
