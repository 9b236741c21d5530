"""The asset events of a task that has succeeded."""

from __future__ import annotations

from typing import Any

from leoflow_runner.process.channel import Message


def asset_events(succeeded: Any) -> list[Message]:
    """From Airflow's SucceedTask: one for each asset among the outlets, and those added through an alias."""
    message = succeeded.model_dump(mode="json")
    details = message["outlet_events"] or []
    aliases = set()
    events = []
    for outlet in message["task_outlets"] or []:
        if outlet["type"] == "AssetAlias":
            aliases.add(outlet["name"])
            continue
        asset = {"name": outlet["name"] or outlet["uri"], "uri": outlet["uri"] or outlet["name"]}
        own = [one for one in details if one["dest_asset_key"] == asset and "source_alias_name" not in one]
        for detail in own or [{"extra": {}}]:
            events.append(asset | {"extra": detail["extra"], "partition_key": detail.get("partition_key")})
    for detail in details:
        if detail.get("source_alias_name") in aliases:
            through = [detail["source_alias_name"]]
            events.append(detail["dest_asset_key"] | {"extra": detail["extra"], "aliases": through})
    return events
