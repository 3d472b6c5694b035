"""What a policy may steer."""

from passerby.core.car import Car
from passerby.core.robot import Robot
from passerby.core.route import RouteCar

Body = Robot | Car | RouteCar
