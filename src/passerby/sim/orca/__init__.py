"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Each neighbour and each obstacle edge rules out a half-plane of velocities (`constraints`). An agent
takes the allowed velocity nearest the one it prefers (`program`), looking only at what is near it
(`agents`).
"""

from passerby.sim.orca.arrays import new_velocities

__all__ = ["new_velocities"]
