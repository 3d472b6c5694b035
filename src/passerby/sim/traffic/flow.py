"""Drivers and pedestrians who follow a town's rules.

Everyone stamps the ground that they take up into a grid, and a driver reads that along the way
ahead. A driver enters a junction only after claiming the link across it, which no rival may hold.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.car import TIME_STEP
from passerby.core.jit import Record, record, scalar
from passerby.core.plane import bearing, direction, dot, length, scaled, squared, unit, wrap
from passerby.core.seeding import pick
from passerby.formats.traffic_log import Road
from passerby.scenes.town.lanes import MOST_EXITS, NONE, Network

GRID_SIDE = 384  # cells of a metre, round the origin
PLANNED = 4  # ways

_YELLOW, _ALL_RED = 2.5, 1.5  # seconds
_COMFORT, _HARDEST = 2.0, 5.5  # m/s^2 of braking
_LAG, _HEADWAY = 0.6, 0.7  # seconds
_GAP = 2.0  # metres at rest
_WALKER_REACH = 7.0  # metres of a crossing that a pedestrian claims
_WARY = 1.0, 2.2  # seconds ahead and metres across that others leave to a steered car
_BERTH = 0.5  # metres that they keep from its body

DRIVER = record(
    random_state=np.uint64,
    position=np.complex128,
    yaw=np.float64,
    speed=np.float64,
    acceleration=np.float64,
    length=np.float64,
    width=np.float64,
    haste=np.float64,  # the share of a way's speed that it wants
    top_speed=np.float64,
    pep=np.float64,  # its greatest acceleration
    offset=np.float64,  # metres left of the lane's middle
    plan=(np.int64, PLANNED),  # the way that it is on, and the next
    claims=(np.int64, PLANNED),  # 1 where it holds the link
    along=np.float64,
    gives_way=np.bool_,  # whether it is braking for a road user
    is_steered=np.bool_,  # from outside, as only the first may be; it claims links like the rest
)
WALKER = record(
    position=np.complex128,
    velocity=np.complex128,
    facing=np.complex128,
    pace=np.float64,
    crossing=np.int64,
    target=np.int64,  # the point of the crossing's path that it is heading for
    onward=np.int64,  # 1 or -1, along that path
    pause=np.float64,  # seconds
)


class Rules(NamedTuple):
    """What never changes in a town."""

    network: Network
    crossings: np.ndarray
    cycles: np.ndarray


class Flow(NamedTuple):
    drivers: np.ndarray  # DRIVER
    walkers: np.ndarray  # WALKER
    holders: np.ndarray  # [ways]: how many have claimed each
    taken: np.ndarray  # [GRID_SIDE, GRID_SIDE] int16: 0, 1 + a driver's index, or -1 for a walker


@scalar
def light_colour(cycles: np.ndarray, junction: int, axis: int, clock: float) -> int:
    green, turn = cycles[junction, 0], cycles[junction, 0] + _YELLOW + _ALL_RED
    seconds = (clock + cycles[junction, 1] + axis * turn) % (2 * turn)
    if seconds < green:
        return Road.GREEN.value
    return Road.YELLOW.value if seconds < green + _YELLOW else Road.RED.value


@scalar
def advance(flow: Flow, rules: Rules, clock: float) -> None:
    _stamp_all(flow, rules, True)
    for index in range(len(flow.drivers)):
        _decide(index, flow, rules, clock)
    for walker in flow.walkers:
        _choose_step(walker, flow, rules, clock)
    _stamp_all(flow, rules, False)
    for driver in flow.drivers:
        if not driver.is_steered:
            _drive(driver, flow.holders, rules.network)
    for walker in flow.walkers:
        walker.position += scaled(walker.velocity, TIME_STEP)


@scalar
def put_on(driver: Record, network: Network, way: int, along: float) -> None:
    driver.plan[0], driver.along = way, along
    for step in range(1, PLANNED):
        driver.plan[step] = _any_exit(driver, network.ways[driver.plan[step - 1]])
    driver.position, ahead = _place_of(driver, network)
    driver.yaw = bearing(ahead)


@scalar
def _any_exit(driver: Record, way: Record) -> int:
    count = 1
    while count < MOST_EXITS and way.exits[count] != NONE:
        count += 1
    return way.exits[pick(driver, count)]


@scalar
def _place_of(driver: Record, network: Network) -> tuple[complex, complex]:
    way = network.ways[driver.plan[0]]
    spots = driver.along / way.length * (way.spots - 1)
    whole = min(int(spots), way.spots - 2)
    here, there = network.spots[way.first + whole], network.spots[way.first + whole + 1]
    ahead = here.ahead + scaled(there.ahead - here.ahead, spots - whole)
    middle = here.position + scaled(there.position - here.position, spots - whole)
    return middle + 1j * scaled(ahead, driver.offset), here.ahead


@scalar
def _cell(point: complex) -> tuple[int, int]:
    row, column = int(point.imag + GRID_SIDE / 2), int(point.real + GRID_SIDE / 2)
    return min(max(row, 0), GRID_SIDE - 1), min(max(column, 0), GRID_SIDE - 1)


@scalar
def _stamp(
    taken: np.ndarray, start: complex, way: complex, metres: float, width: float, mark: int
) -> None:
    for step in range(int(metres / 0.7) + 2):
        middle = start + scaled(way, min(0.7 * step, metres))
        for side in (-0.5, 0.0, 0.5):
            taken[_cell(middle + 1j * scaled(way, side * width))] = mark


@scalar
def _stamp_all(flow: Flow, rules: Rules, marks: bool) -> None:
    """Without `marks`, it wipes the same cells."""
    for walker in flow.walkers:
        if _is_crossing(walker) and (walker.velocity != 0 or not marks):
            ahead = rules.crossings[walker.crossing].path[walker.target] - walker.position
            reach = min(length(ahead), _WALKER_REACH)
            _stamp(flow.taken, walker.position, unit(ahead), reach, 1.4, -1 if marks else 0)
    for index in range(len(flow.drivers)):
        driver = flow.drivers[index]
        way = direction(driver.yaw)
        tail = driver.position - scaled(way, driver.length / 2)
        ahead, width = _WARY if driver.is_steered else (0.0, 1.4)
        metres = driver.length + ahead * driver.speed
        _stamp(flow.taken, tail, way, metres, width, index + 1 if marks else 0)


@scalar
def _speed_to_slow(speed: float, metres: float) -> float:
    """From which comfortable braking leads to `speed` within so many metres."""
    return math.sqrt(max(speed**2 + 2 * _COMFORT * metres, 0.0))


@scalar
def _decide(index: int, flow: Flow, rules: Rules, clock: float) -> None:
    """Aim for the lowest speed that any bend, stop line or road user ahead allows."""
    driver, network = flow.drivers[index], rules.network
    lag, horizon = _LAG * driver.speed, 12 + driver.speed**2 / (2 * _COMFORT) + 2 * driver.speed
    free, behind, metres = driver.top_speed, math.inf, -driver.along - driver.length / 2
    may_claim = True
    for step in range(PLANNED):
        way = network.ways[driver.plan[step]]
        is_link = step > 0 and way.junction != NONE
        if is_link and not _may_enter(driver, step, metres, may_claim, flow.holders, rules, clock):
            free = min(free, _speed_to_slow(0.0, metres - 1 - lag))
            break
        spacing = way.length / (way.spots - 1)
        for number in range(max(int((-metres - driver.length / 2) / spacing), 0), way.spots):
            spot, gap = network.spots[way.first + number], metres + number * spacing
            if gap > horizon:
                break
            free = min(free, _speed_to_slow(driver.haste * spot.speed, max(gap - lag, 0.0)))
            mark = flow.taken[_cell(spot.position)]
            if mark == 0 and index > 0 and _would_graze(driver, spot.position, flow.drivers[0]):
                mark = 1
            if gap > 0 and mark != 0 and mark != index + 1 and behind == math.inf:
                speed = 0.0
                may_claim = mark > 0 and flow.drivers[mark - 1].claims[1] == 1
                if mark > 0:
                    other = flow.drivers[mark - 1]
                    gap += dot(other.position - spot.position, spot.ahead) - other.length / 2
                    speed = max(other.speed * dot(direction(other.yaw), spot.ahead), 0.0)
                behind = _speed_to_slow(speed, gap - _GAP - _HEADWAY * driver.speed)
        metres += way.length
    wish = min(max((min(free, behind) - driver.speed) / _LAG, -_HARDEST), driver.pep)
    driver.acceleration += 0.4 * (wish - driver.acceleration)
    driver.gives_way = behind < free and driver.acceleration < -1


@scalar
def _would_graze(driver: Record, position: complex, other: Record) -> bool:
    """A steered car may stand anywhere, and not only in the middle of a way."""
    if not other.is_steered or squared(position - other.position) > other.length**2:
        return False
    return _is_within(position, other, driver.width / 2 + _BERTH, 0.0)


@scalar
def _is_within(point: complex, car: Record, margin: float, ahead: float) -> bool:
    """Of a margin round its body, and of so many metres ahead of that."""
    offset, half = (point - car.position) * direction(-car.yaw), car.length / 2 + margin
    return -half < offset.real < half + ahead and abs(offset.imag) < car.width / 2 + margin


@scalar
def _may_enter(
    driver: Record,
    step: int,
    metres: float,
    may_claim: bool,
    holders: np.ndarray,
    rules: Rules,
    clock: float,
) -> bool:
    """Claim or give up a link that starts so many metres beyond the driver's nose."""
    number = driver.plan[step]
    link = rules.network.ways[number]
    is_open = not link.has_lights
    is_open |= light_colour(rules.cycles, link.junction, link.axis, clock) == Road.GREEN.value
    if driver.claims[step]:
        if not is_open and metres > driver.speed**2 / (3 * _COMFORT) + 0.3 * driver.speed:
            driver.claims[step] = 0
            holders[number] -= 1
        return driver.claims[step] == 1
    # Whoever must give way asks last.
    is_due = metres < driver.speed**2 / (2 * _COMFORT) + driver.speed + 6
    if link.has_sign:
        is_due = metres < 3 and driver.speed < 0.5
    elif link.turn == 1:
        is_due = metres < 9
    if not (is_due and is_open and may_claim):
        return False
    for rival in link.rivals:
        if rival != NONE and holders[rival] > 0:
            return False
    driver.claims[step] = 1
    holders[number] += 1
    return True


@scalar
def _drive(driver: Record, holders: np.ndarray, network: Network) -> None:
    speed = max(driver.speed + driver.acceleration * TIME_STEP, 0.0)
    metres = (driver.speed + speed) / 2 * TIME_STEP
    driver.speed, driver.along = speed, driver.along + metres
    if driver.along > network.ways[driver.plan[0]].length:
        driver.along -= network.ways[driver.plan[0]].length
        take_next_way(driver, holders, _any_exit(driver, network.ways[driver.plan[-1]]))
    driver.position, ahead = _place_of(driver, network)
    # The body trails the way of its middle, as a bicycle's does.
    driver.yaw += 2 * metres / driver.length * math.sin(wrap(bearing(ahead) - driver.yaw))


@scalar
def take_next_way(driver: Record, holders: np.ndarray, last: int) -> None:
    """Its plan moves on by one, and now ends with way `last`."""
    holders[driver.plan[0]] -= driver.claims[0]
    for step in range(PLANNED - 1):
        driver.plan[step], driver.claims[step] = driver.plan[step + 1], driver.claims[step + 1]
    driver.plan[-1], driver.claims[-1] = last, 0


@scalar
def _is_crossing(walker: Record) -> bool:
    return walker.target == (2 if walker.onward == 1 else 1)


@scalar
def _choose_step(walker: Record, flow: Flow, rules: Rules, clock: float) -> None:
    """Along the pavement, across when it is safe, and after a pause back again."""
    crossing = rules.crossings[walker.crossing]
    ahead = crossing.path[walker.target] - walker.position
    walker.pause -= TIME_STEP
    if length(ahead) < 0.1:
        walker.velocity = 0j
        if walker.target == 0 or walker.target == 3:
            walker.onward, walker.pause = -walker.onward, 2.0
        elif not _is_crossing(walker) and not _is_safe(crossing, flow.drivers, rules, clock):
            return
        walker.target += walker.onward
        return
    walker.facing = unit(ahead)
    mark = flow.taken[_cell(walker.position + scaled(walker.facing, 1.2))]
    is_blocked = mark > 0 and not flow.drivers[mark - 1].is_steered
    is_blocked |= len(flow.drivers) > 0 and _waits_for(flow.drivers[0], walker)
    pace = 0.0 if walker.pause > 0 or is_blocked else min(walker.pace, length(ahead) / TIME_STEP)
    walker.velocity = scaled(walker.facing, pace)


@scalar
def _waits_for(car: Record, walker: Record) -> bool:
    """It does not step into a steered car or its path, but once in that path it walks on."""
    if not car.is_steered:
        return False
    step, reach = walker.position + scaled(walker.facing, 0.3), _WARY[0] * car.speed
    if _is_within(walker.position, car, 2 * _BERTH, reach):
        return _is_within(step, car, _BERTH, 0.0)
    return _is_within(step, car, 2 * _BERTH, reach)


@scalar
def _is_safe(crossing: Record, drivers: np.ndarray, rules: Rules, clock: float) -> bool:
    """Whether the light holds the street's traffic, and every driver could stop in time."""
    if crossing.junction != NONE and (
        light_colour(rules.cycles, crossing.junction, 1 - crossing.axis, clock) != Road.GREEN.value
    ):
        return False
    middle = scaled(crossing.path[1] + crossing.path[2], 0.5)
    for driver in drivers:
        offset = middle - driver.position
        is_coming = driver.speed > 0.5 and dot(offset, direction(driver.yaw)) > 0
        if is_coming and length(offset) < 6 + driver.speed**2 / (3 * _COMFORT):
            return False
    return True
