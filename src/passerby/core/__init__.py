"""What every layer needs: errors, seeding, kernels, geometry, grids and the robot description."""
