"""Topics whose two ends will never connect, which DDS passes over in silence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from scarakit_nodes._graph import Finding, full_name


def mismatches(node: Any, topic: str) -> Iterator[Finding]:
    """For each node that subscribes to this topic, the publishers that it cannot hear."""
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        return
    takers: dict[str, list[Any]] = {}
    for end in node.get_subscriptions_info_by_topic(topic):
        takers.setdefault(full_name(end), []).append(end)
    for publisher in publishers:
        for taker, ends in takers.items():
            reasons = [_reason(publisher, end) for end in ends]
            if all(reasons):
                yield Finding(
                    f"{taker} cannot hear {full_name(publisher)} on {topic}: {reasons[0]}"
                )


def _reason(publisher: Any, subscription: Any) -> str:
    given, wanted = publisher.qos_profile, subscription.qos_profile
    if publisher.topic_type != subscription.topic_type:
        return f"it sends {publisher.topic_type}; send {subscription.topic_type}"
    if (given.reliability, wanted.reliability) == (
        ReliabilityPolicy.BEST_EFFORT,
        ReliabilityPolicy.RELIABLE,
    ):
        return "it is best effort; make it reliable"
    if (given.durability, wanted.durability) == (
        DurabilityPolicy.VOLATILE,
        DurabilityPolicy.TRANSIENT_LOCAL,
    ):
        return "it is volatile; make it transient local"
    return ""
