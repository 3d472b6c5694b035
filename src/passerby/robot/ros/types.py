"""ROS 2's message types as DDS types. rosbags does the packing, which is quick on large arrays."""

from functools import cache
from typing import Any

from cyclonedds.idl import make_idl_struct, types
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_HUMBLE)

_BASES = {"string": str, "bool": bool, "octet": types.byte}


def dds_name(kind: str) -> str:
    package, _, name = kind.split("/")
    return f"{package}::msg::dds_::{name}_"


def ros_name(dds: str) -> str:
    return dds.replace("::dds_::", "/").replace("::", "/").removesuffix("_")


@cache
def dds_type(kind: str) -> Any:
    """Its samples have one attribute, `cdr`."""
    fields = {name: _field(*field) for name, field in TYPES.fielddefs[kind][1]}
    own: Any = make_idl_struct(kind.split("/")[-1] + "_", dds_name(kind), fields)

    def packed(cdr: bytes) -> Any:
        sample = own.__new__(own)
        sample.cdr = cdr
        return sample

    own.serialize = lambda sample, **_: sample.cdr
    own.deserialize = staticmethod(packed)
    return own


def _field(node: Any, details: Any) -> Any:
    if node.name == "NAME":
        return dds_type(details)
    if node.name == "BASE":
        return _BASES.get(details[0]) or getattr(types, details[0])
    element, size = _field(*details[0]), details[1]
    return types.array[element, size] if node.name == "ARRAY" else types.sequence[element]
