"""The MuJoCo model of `mujoco_robot.py`: a lab of 13 x 9 m, a robot on two wheels, and people."""

import math
from typing import NamedTuple

import numpy as np

from passerby.core.robot import Robot

SIZE = 13 + 9j
WHEEL_RADIUS, WHEEL_TRACK, PERSON_RADIUS = 0.036, 0.233, 0.2
AISLES = np.array([2 + 2j, 5 + 1.8j, 8 + 1.9j, 11 + 2.2j, 11 + 6.8j, 8 + 7j, 5 + 7j, 2 + 6.8j])
"""A loop that people walk, either way round."""


class Thing(NamedTuple):
    middle: complex
    size: complex
    height: float
    material: str
    shape: str = "box"

    def covers(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.middle
        if self.shape == "cylinder":
            return abs(offsets) < self.size.real / 2
        return (abs(offsets.real) < self.size.real / 2) & (abs(offsets.imag) < self.size.imag / 2)

    def xml(self) -> str:
        x, y, z = self.size.real / 2, self.size.imag / 2, self.height / 2
        size = f"{x} {z}" if self.shape == "cylinder" else f"{x} {y} {z}"
        place = f"{self.middle.real} {self.middle.imag} {z}"
        return f'<geom type="{self.shape}" pos="{place}" size="{size}" material="{self.material}"/>'


FURNITURE = [
    *(Thing(6.5 + y, 13 + 0.2j, 2.6, "wall") for y in (0.1j, 8.9j)),
    *(Thing(x + 4.5j, 0.2 + 9j, 2.6, "wall") for x in (0.1, 12.9)),
    *(
        Thing(6.5 + y, 0.15 + length, 2.6, "wall")
        for y, length in ((0.5j, 1j), (4.5j, 3.4j), (8.5j, 1j))
    ),
    Thing(3.8 + 4.4j, 1.6 + 0.8j, 0.75, "wood"),
    Thing(9 + 4j, 0.8 + 1.8j, 0.75, "wood"),
    Thing(0.45 + 4.5j, 0.5 + 2j, 1.9, "wood"),
    Thing(3.5 + 8.45j, 2 + 0.7j, 0.8, "cloth"),
    Thing(6.1 + 4.5j, 0.6 + 1.4j, 0.8, "cloth"),
    Thing(9.5 + 0.45j, 1.8 + 0.5j, 1.4, "steel"),
    Thing(12.5 + 4.6j, 0.6 + 1.2j, 1.8, "steel"),
    Thing(3.4 + 0.6j, 0.6 + 0.6j, 0.5, "card"),
    Thing(4.6 + 3.2j, 0.45 + 0.45j, 0.4, "card"),
    Thing(9.8 + 8.4j, 0.7 + 0.5j, 0.6, "card"),
    Thing(9.6 + 5.7j, 0.4, 2.6, "wall", "cylinder"),
    Thing(3.2 + 5.7j, 0.35, 0.45, "steel", "cylinder"),
    Thing(7.7 + 3.3j, 0.4, 0.6, "cloth", "cylinder"),
]

_MATERIALS = {  # two colours of a pattern, and the share of specks
    "floor": ("checker", ".50 .47 .42", ".43 .41 .38", 0.25),
    "wall": ("flat", ".80 .79 .74", ".80 .79 .74", 0.03),
    "wood": ("gradient", ".58 .40 .22", ".42 .27 .14", 0.1),
    "cloth": ("flat", ".22 .30 .45", ".22 .30 .45", 0.3),
    "steel": ("gradient", ".55 .57 .60", ".35 .37 .40", 0.02),
    "card": ("flat", ".68 .54 .36", ".68 .54 .36", 0.05),
}
_CLOTHES = [(".7 .2 .2", ".15 .18 .3"), (".9 .9 .85", ".1 .1 .1"), (".2 .45 .3", ".5 .44 .33")]


def _person(index: int) -> str:
    top, trousers = _CLOTHES[index % len(_CLOTHES)]

    def limb(ends: str, radius: float, colour: str) -> str:
        shape = f'type="capsule" fromto="{ends}" size="{radius}" rgba="{colour} 1"'
        return f'<geom {shape} contype="0" conaffinity="0" group="1"/>'

    trunk = limb("0 0 .08 0 0 .42", 0.17, top) + limb("0 0 .7 0 0 .74", 0.1, ".8 .6 .48")
    trunk += "".join(limb(f"0 {y} .5 0 {1.1 * y} -.05", 0.045, top) for y in (-0.22, 0.22))
    legs = [
        limb(f"0 {y} 0 0 {y} -.8", 0.07, trousers)
        + limb(f"0 {y} -.86 .14 {y} -.86", 0.04, ".1 .08 .07")
        for y in (-0.09, 0.09)
    ]
    return "".join(f'<body mocap="true">{geoms}</body>' for geoms in (trunk, *legs))


def lab_xml(robot: Robot, people: int) -> str:
    camera, laser = robot.camera, robot.laser
    upright = math.tan(camera.field_of_view / 2) * camera.height / camera.width
    assets = "".join(
        f'<texture name="{name}" type="{"2d" if name == "floor" else "cube"}" builtin="{pattern}" '
        f'rgb1="{one}" rgb2="{other}" mark="random" markrgb=".35 .33 .3" random="{specks}" '
        f'width="128" height="128"/>'
        f'<material name="{name}" texture="{name}" texuniform="{str(name == "floor").lower()}"/>'
        for name, (pattern, one, other, specks) in _MATERIALS.items()
    )
    wheels = "".join(
        f'<body pos="0 {y} {WHEEL_RADIUS}"><joint name="{name}" axis="0 1 0" armature=".002"/>'
        f'<geom size="{WHEEL_RADIUS}" mass=".2" group="3"/></body>'
        for name, y in (("left", WHEEL_TRACK / 2), ("right", -WHEEL_TRACK / 2))
    )
    casters = "".join(
        f'<geom pos="{x} 0 .0155" size=".015" condim="1" priority="1" mass=".05" group="3"/>'
        for x in (-0.13, 0.13)
    )
    return f"""
    <mujoco>
      <option timestep=".004" integrator="implicitfast"/>
      <visual>
        <quality offsamples="0" shadowsize="512" numslices="10" numstacks="4" numquads="4"/>
        <headlight ambient=".45 .45 .45" diffuse=".1 .1 .1" specular="0 0 0"/>
        <map znear=".002"/>
      </visual>
      <asset>{assets}</asset>
      <worldbody>
        <light directional="true" dir=".3 .2 -1" pos="6 4 2.5" diffuse=".35 .34 .3"/>
        <light pos="3.3 4.5 2.5" cutoff="90" exponent="0" diffuse=".3 .28 .24" castshadow="false"/>
        <light pos="9.7 4.5 2.5" cutoff="90" exponent="0" diffuse=".24 .27 .3" castshadow="false"/>
        <geom type="plane" pos="6.5 4.5 0" size="6.5 4.5 1" material="floor"/>
        <geom type="plane" pos="6.5 4.5 2.6" size="6.5 4.5 1" zaxis="0 0 -1" material="wall"
              contype="0" conaffinity="0"/>
        {"".join(thing.xml() for thing in FURNITURE)}
        <body>
          <freejoint/>
          <geom name="bumper" type="cylinder" pos="0 0 .055" size="{robot.radius} .035" mass="3.5"
                group="3"/>
          {casters}{wheels}
          <site name="laser" pos="{laser.x} {laser.y} {laser.z}" group="3"/>
          <camera name="camera" pos="{camera.x} {camera.y} {camera.z}" xyaxes="0 -1 0 0 0 1"
                  fovy="{math.degrees(2 * math.atan(upright))}"/>
        </body>
        {"".join(map(_person, range(people)))}
      </worldbody>
      <actuator>
        <velocity joint="left" kv=".5" forcerange="-1 1"/>
        <velocity joint="right" kv=".5" forcerange="-1 1"/>
      </actuator>
    </mujoco>"""
