"""Scene `simple`: a walled yard of crates, which the simulator lays out for each episode."""

import numpy as np

from passerby.core.robot import Robot
from passerby.scenes import shapes, textures
from passerby.scenes.assets import Label, Tint
from passerby.scenes.figure import new_assets
from passerby.scenes.ground import open_ground
from passerby.scenes.scene import LEVEL, Rules, Scene

_WALL_HEIGHT = 3.0
_LEVELS = [
    # people, boxes, slowest, fastest
    (0, 0, 0.0, 0.0),  # there is no level 0
    (0, 0, 0.17, 0.17),
    (1, 2, 0.17, 0.17),
    (2, 4, 0.17, 0.17),
    (3, 6, 0.17, 0.17),
    (4, 10, 0.17, 0.17),
    (5, 10, 0.17, 0.17),
    (5, 12, 0.17, 0.37),
    (5, 14, 0.17, 0.67),
    (5, 16, 0.37, 0.97),
    (5, 18, 0.37, 0.97),
]


def build_simple(robot: Robot) -> Scene:
    assets = new_assets()
    paving = assets.add_material(Label.FLOOR, textures.floor_tiles((0.56, 0.58, 0.6)))
    brick = assets.add_material(Label.WALL, textures.bricks())
    wood = assets.add_material(Label.OBSTACLE, textures.planks(), Tint.PAINT)
    green = assets.add_material(Label.GOAL, np.array([[[0.15, 0.9, 0.3]]]))
    assets.add_fixture(shapes.sheet(-12 - 12j, 12 + 12j, 0.0, 2.0, paving))
    wall = shapes.walls(np.zeros(1), np.ones(1), _WALL_HEIGHT, brick, np.array([[0, 0.4]]))
    rules = Rules(
        arena=True,
        goal_radius=0.8,
        steering_radius=0.33,
        contact_radius=0.33,
        driving_margin=0.05,
        wall_mesh=assets.add_mesh(wall),
        box_mesh=assets.add_mesh(shapes.box(wood)),
        goal_mesh=assets.add_mesh(shapes.ball(green)),
    )
    return Scene(
        name="simple",
        robot=robot,
        assets=assets.build(),
        ground=open_ground(),
        rules=rules,
        levels=np.array([(*level, 0.0) for level in _LEVELS], LEVEL),
        lowest_level=1,
        test_level=10,
        max_people=50,
    )
