"""Assets, and the state that Airflow keeps for them and for tasks."""

from __future__ import annotations

from typing import Any

from leoflow_artifact.lines import with_plain_text
from leoflow_artifact.values import payloads
from leoflow_runner.core.asset_events import AssetEvent
from leoflow_runner.core.assets import inactive_assets
from leoflow_runner.core.records import instant
from leoflow_runner.process.channel import Message
from leoflow_runner.requests.base import RequestHandler, error_reply, ok_reply


class AssetRequests(RequestHandler):
    def ValidateInletsAndOutlets(self, message: Message) -> Message:
        inactive = inactive_assets(self._dag_run.dag).get(self._instance.task_id, [])
        return {"type": "InactiveAssetsResult", "inactive_assets": inactive}

    def GetAssetByName(self, message: Message) -> Message:
        """An asset that this DAG doesn't define is known only by the name or URI that was asked for."""
        key = "name" if "name" in message else "uri"
        defined = (
            asset
            for asset in payloads(with_plain_text(self._run.document), "$asset")
            if asset[key] == message[key]
        )
        asset: dict[str, Any] = next(defined, {})
        known = {name: value for name, value in asset.items() if name == "extra" or isinstance(value, str)}
        return {
            "type": "AssetResult",
            "name": message[key],
            "uri": message[key],
            "group": "asset",
            "extra": {},
            **known,
        }

    GetAssetByUri = GetAssetByName

    def GetAssetEventByAsset(self, message: Message) -> Message:
        after, before = instant(message.get("after")), instant(message.get("before"))
        found = []
        for event in self._database.asset_events.all():
            if (after and event.time < after.timestamp()) or (before and event.time > before.timestamp()):
                continue
            if _is_meant(event, message):
                own = {"id": event.number, "asset": _asset_of(event), "created_dagruns": []}
                found.append(event.described() | own)
        if not message.get("ascending", True):
            found.reverse()
        return {"type": "AssetEventsResult", "asset_events": found[: message.get("limit")]}

    GetAssetEventByAssetAlias = GetAssetEventByAsset

    def GetAssetsByAlias(self, message: Message) -> Message:
        """Only an event ties an asset to an alias."""
        assets = {}
        for event in self._database.asset_events.all():
            if message["alias_name"] in event.aliases:
                assets[event.name] = _asset_of(event)
        return {"type": "AssetsByAliasResult", "assets": list(assets.values())}

    def _state_store(self, kind: str, message: Message) -> Message:
        owner = "Task" if "Task" in kind else "Asset"
        whose = message.get("name") or message.get("uri") or f"{self._run.number} {self._instance.name}"
        scope = f"{owner} {whose}"
        if kind.startswith("Get"):
            held = self._database.stored(scope)
            if message["key"] not in held:
                return error_reply(f"{owner.upper()}_STORE_NOT_FOUND", key=message["key"])
            return {"type": f"{owner}StateStoreResult", "value": held[message["key"]]}
        if kind.startswith("Set"):
            self._database.store(scope, message["key"], message["value"])
        else:
            self._database.unstore(scope, message.get("key"))
        return ok_reply()


def _is_meant(event: AssetEvent, message: Message) -> bool:
    if "alias_name" in message:
        return message["alias_name"] in event.aliases
    return message.get("name") in (None, event.name) and message.get("uri") in (None, event.uri)


def _asset_of(event: AssetEvent) -> Message:
    return {"name": event.name, "uri": event.uri, "group": "asset", "extra": {}}
