"""Which machines to talk to, by ROS 2's environment variables."""

import os
from xml.sax.saxutils import quoteattr

from passerby.core.errors import InputError, require_choice, require_whole

_LOOPBACK = "127.0.0.1"
_RANGES = "SUBNET", "LOCALHOST", "SYSTEM_DEFAULT"


def domain_id() -> int:
    text = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    require_whole("ROS_DOMAIN_ID", int(text) if text.isdecimal() else text, 0, 232)
    return int(text)


def cyclone_config(localhost: bool) -> str | None:
    """None leaves it to Cyclone's defaults and CYCLONEDDS_URI."""
    reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").strip().upper() or "SUBNET"
    only = os.environ.get("ROS_LOCALHOST_ONLY", "").strip().lower() not in ("", "0", "false")
    if reach == "OFF":
        raise InputError(
            "ROS_AUTOMATIC_DISCOVERY_RANGE is OFF, so no robot could be found; unset it"
        )
    require_choice("ROS_AUTOMATIC_DISCOVERY_RANGE", reach, _RANGES)
    listed = "" if localhost or only else os.environ.get("ROS_STATIC_PEERS", "")
    peers = (
        [] if reach == "SYSTEM_DEFAULT" else list(filter(None, map(str.strip, listed.split(";"))))
    )
    is_local = localhost or only or reach == "LOCALHOST"
    if not is_local and not peers:
        return None
    general = "<AllowMulticast>false</AllowMulticast>" if is_local else ""
    if not peers:
        general += f'<Interfaces><NetworkInterface address="{_LOOPBACK}"/></Interfaces>'
    addresses = "".join(f"<Peer address={quoteattr(peer)}/>" for peer in (_LOOPBACK, *peers))
    return (
        f"<CycloneDDS><Domain><General>{general}</General><Discovery>"
        "<ParticipantIndex>auto</ParticipantIndex>"
        "<MaxAutoParticipantIndex>64</MaxAutoParticipantIndex>"
        f"<Peers>{addresses}</Peers></Discovery></Domain></CycloneDDS>"
    )
