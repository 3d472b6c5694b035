"""The state of a batch of environments. Points are complex numbers in the scene's frame."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.jit import record
from passerby.core.odometry import Faults
from passerby.scenes.assets import INSTANCE
from passerby.scenes.ground import EDGE

TIME_STEP = 0.2  # seconds, unless a task has its own

EPISODE = record(
    random_state=np.uint64,
    number=np.int64,  # within its split and seed
    place=np.int64,  # index into `Stage.places`
    level=np.int64,
    look=np.uint64,  # seeds the lights, colours and noise
    steps=np.int64,
    person_count=np.int64,  # how many of this environment's rows are in use
    prop_count=np.int64,
    edge_count=np.int64,
    goal=np.complex128,
    destination=np.int64,  # in a building, the goal's index in `Ground.destinations`
    waypoint=np.complex128,  # what the robot is told to head for
    remaining=np.float64,  # metres to the goal: by the shortest path in a building, else straight
    clock=np.float64,  # seconds into a recorded crowd
)
ROBOT = record(
    position=np.complex128,
    yaw=np.float64,
    velocity=np.complex128,  # mean over the last step, in the robot's frame: forward + i left
    turn_rate=np.float64,  # mean over the last step
    final_velocity=np.complex128,  # at the end of the last step, which inertia carries over
    final_turn_rate=np.float64,
    camera_pitch=np.float64,  # radians up from its mount
    past_velocities=(np.complex128, 2),  # the last two commands, newest first
    past_turn_rates=(np.float64, 2),
    reckoned_position=np.complex128,  # what the wheels say of these four
    reckoned_yaw=np.float64,
    reckoned_velocity=np.complex128,
    reckoned_turn_rate=np.float64,
    closest=np.float64,  # metres between centres in the last step, had people kept their velocities
    touches_obstacle=np.bool_,
    touches_person=np.bool_,
    drives_into_person=np.bool_,
)
PERSON = record(
    position=np.complex128,
    velocity=np.complex128,
    yaw=np.float64,
    speed=np.float64,  # preferred
    height=np.float64,
    palette=np.int64,
    strides=np.float64,  # cycles of its animation so far
    goal=np.complex128,
    destination=np.int64,  # in a building, the goal's index in `Ground.destinations`
    aim=np.complex128,  # a point a little way along the path there
    home=np.int64,  # on a patrol, the destination that it comes from
    seat=np.int64,  # 0, or the number of the place that it has taken at its destination
    talking=np.bool_,
    trips=np.int64,  # goals reached or given up
    resting=np.float64,  # seconds left to stand
    stalled=np.float64,  # seconds spent getting nowhere
    lost=np.float64,  # seconds behind where walking freely would have led
    who=np.int64,  # the same through an episode, though a recorded person may change rows
)


class World(NamedTuple):
    """Arrays with one row per environment."""

    episodes: np.ndarray  # [N] EPISODE
    robots: np.ndarray  # [N] ROBOT
    people: np.ndarray  # [N, most people] PERSON
    props: np.ndarray  # [N, most props] INSTANCE: things placed for this episode
    edges: np.ndarray  # [N, most edges] EDGE: the outlines of those that are solid


class Manner(NamedTuple):
    """What a task decides of how the robot and the crowd meet."""

    time_step: float = TIME_STEP
    visible: bool = True  # to people
    beep_angle: float = math.pi  # the width of the zone ahead in which people heed a beep
    posed: bool = True  # whether people turn and stride, which only a sensor could notice
    odometry: Faults | None = None  # without any, the robot's readings are true


class Body(NamedTuple):
    """What motion needs of the robot description, and then the task's `Manner`."""

    radius: float
    max_acceleration: float  # infinite without a limit
    max_turn_acceleration: float
    inertia: float
    camera_shake: float
    action_delay: float
    time_step: float
    visible: bool
    beep_angle: float
    posed: bool
    reckons: bool  # whether it has odometry; these are its `Faults`
    noise: float
    drift: float
    slips: float
    slip_size: float


def new_world(count: int, people: int, props: int, edges: int) -> World:
    return World(
        episodes=np.zeros(count, EPISODE),
        robots=np.zeros(count, ROBOT),
        people=np.zeros((count, people), PERSON),
        props=np.zeros((count, props), INSTANCE),
        edges=np.zeros((count, edges), EDGE),
    )
