"""Which dotted paths a distribution owns."""

from __future__ import annotations

from leoflow_compiler.catalog.packages import PROVIDERS, prefixes_of
from leoflow_compiler.tools.catalog_builder.distributions import Distribution


def prefixes(distribution: Distribution) -> list[str]:
    """Its outermost modules and regular packages, not counting the parents that it shares with others."""
    modules = set(distribution.modules())
    if distribution.name != "apache-airflow-core":
        modules -= {"airflow", PROVIDERS}
    info_module = (distribution.provider_info or "").partition(":")[0]
    if info_module.startswith(f"{PROVIDERS}."):
        modules -= set(prefixes_of(info_module.rsplit(".", 2)[0]))
    return sorted(module for module in modules if modules.isdisjoint(prefixes_of(module.rpartition(".")[0])))
