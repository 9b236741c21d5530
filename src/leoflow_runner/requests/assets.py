"""Assets, and the state that Airflow keeps for them and for tasks."""

from __future__ import annotations

from typing import Any

from leoflow_artifact.lines import with_plain_text
from leoflow_artifact.values import payloads
from leoflow_runner.core.assets import inactive_assets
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
        """A local run is started by hand, so no asset has events."""
        return {"type": "AssetEventsResult", "asset_events": []}

    GetAssetEventByAssetAlias = GetAssetEventByAsset

    def GetAssetsByAlias(self, message: Message) -> Message:
        """Only an event ties an asset to an alias."""
        return {"type": "AssetsByAliasResult", "assets": []}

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
