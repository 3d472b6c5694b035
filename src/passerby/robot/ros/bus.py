"""Reading and writing ROS 2 topics."""

import re
from contextlib import suppress
from functools import cache
from typing import Any, Literal

from passerby.core.errors import InputError

try:
    from cyclonedds import builtin, core, domain, pub, sub, topic, util
    from cyclonedds.qos import Policy, Qos
except ImportError as error:
    raise InputError(f"ROS 2 needs the extra `ros` ({error}); pip install cyclonedds") from error

from passerby.formats.ros_messages import Fields, build
from passerby.robot.ros.network import cyclone_config, domain_id
from passerby.robot.ros.types import TYPES, dds_type, ros_name

Delivery = Literal["sensor", "reliable", "latched"]
"""A `sensor` reader is best-effort, so it hears any writer. A `latched` topic keeps its last."""

_NAME = re.compile(r"(/[A-Za-z_]\w*)+", re.ASCII)
_ALL = 1000  # samples


class Reader:
    def __init__(self, reader: Any, kind: str) -> None:
        self._reader, self._kind = reader, kind
        self.has_data = core.ReadCondition(reader, core.SampleState.Any)

    def take(self) -> list[Any]:
        """The messages that have come since the last call, oldest first."""
        samples = (each for each in self._reader.take(_ALL) if each.sample_info.valid_data)
        return [TYPES.deserialize_cdr(each.cdr, self._kind) for each in samples]


class Writer:
    def __init__(self, writer: Any, kind: str) -> None:
        self._writer, self.kind = writer, kind

    def write(self, values: Fields) -> None:
        cdr = bytes(TYPES.serialize_cdr(build(TYPES, self.kind, values), self.kind))
        self._writer.write(dds_type(self.kind).deserialize(cdr))

    @property
    def is_heard(self) -> bool:
        return self._writer.get_publication_matched_status().current_count > 0

    def flush(self, seconds: float) -> None:
        """Wait until reliable readers have all that was written, or for so long."""
        with suppress(AttributeError, core.DDSException):  # cyclonedds 11 times out with the first
            self._writer.wait_for_acks(util.duration(seconds=seconds))


class Bus:
    """A topic's name is within the namespace unless it starts with a slash."""

    def __init__(self, namespace: str = "", localhost: bool = False) -> None:
        self._prefix = "/".join(["", *filter(None, namespace.split("/")), ""])
        self.resolved("topic")
        try:
            if config := cyclone_config(localhost):  # only an implicit domain reads CYCLONEDDS_URI
                _domain(domain_id(), config)
            self._participant = domain.DomainParticipant(domain_id())
        except core.DDSException as error:
            raise InputError(
                f"cannot join ROS domain {domain_id()} ({error}); "
                "check the network, CYCLONEDDS_URI and ROS_STATIC_PEERS"
            ) from error
        self._waits = core.WaitSet(self._participant)
        self._census = {
            "writers": builtin.BuiltinDataReader(
                self._participant, builtin.BuiltinTopicDcpsPublication
            ),
            "readers": builtin.BuiltinDataReader(
                self._participant, builtin.BuiltinTopicDcpsSubscription
            ),
        }
        self._found: dict[str, dict[Any, tuple[str, str]]] = {side: {} for side in self._census}

    def resolved(self, name: str) -> str:
        if not _NAME.fullmatch(whole := name if name.startswith("/") else self._prefix + name):
            raise InputError(f"{whole!r} is not a ROS topic; check it, and --namespace")
        return whole

    def reader(
        self,
        name: str,
        kind: str,
        delivery: Delivery = "sensor",
        depth: int = 1,
        wakes: bool = False,
    ) -> Reader:
        """One that `wakes` ends a `wait` when it has a message."""
        own = sub.DataReader(
            self._participant, self._topic(name, kind), _qos(kind, delivery, depth)
        )
        reader = Reader(own, kind)
        if wakes:
            self._waits.attach(reader.has_data)
        return reader

    def writer(self, name: str, kind: str, delivery: Delivery = "reliable") -> Writer:
        qos = _qos(kind, delivery, depth=1 if delivery == "latched" else 10)
        return Writer(pub.DataWriter(self._participant, self._topic(name, kind), qos), kind)

    def wait(self, seconds: float) -> None:
        self._waits.wait(util.duration(seconds=max(seconds, 0)))

    def others(self, side: Literal["writers", "readers"]) -> set[tuple[str, str]]:
        """The topic and type of each that other programs have now."""
        found = self._found[side]
        for each in self._census[side].take(_ALL):
            info = each.sample_info
            if info.instance_state != core.InstanceState.Alive:
                found.pop(info.instance_handle, None)
            elif each.participant_key != self._participant.guid and each.topic_name[:3] == "rt/":
                found[info.instance_handle] = each.topic_name[2:], ros_name(each.type_name)
        return set(found.values())

    def _topic(self, name: str, kind: str) -> Any:
        return topic.Topic(self._participant, "rt" + self.resolved(name), dds_type(kind))


@cache
def _domain(number: int, config: str) -> Any:
    """A process can set up each only once."""
    return domain.Domain(number, config)


def _qos(kind: str, delivery: Delivery, depth: int) -> Any:
    reliable = Policy.Reliability.Reliable(util.duration(milliseconds=20))
    return Qos(
        Policy.Reliability.BestEffort if delivery == "sensor" else reliable,
        Policy.Durability.TransientLocal if delivery == "latched" else Policy.Durability.Volatile,
        Policy.History.KeepLast(depth),
        Policy.DataRepresentation(use_cdrv0_representation=True),
        Policy.IgnoreLocal.Participant,
        Policy.TypeConsistency.AllowTypeCoercion(True, True, True, False, False),
        Policy.Userdata(f"typehash={TYPES.hash_rihs01(kind)};".encode()),
    )
