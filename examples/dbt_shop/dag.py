"""Builds a dbt project on DuckDB, with an Airflow task for each seed, model and set of tests."""

from datetime import datetime
from pathlib import Path

from cosmos import DbtDag, ProfileConfig, ProjectConfig

SHOP = Path(__file__).parent / "shop"

dag = DbtDag(
    dag_id="dbt_shop",
    schedule="@daily",
    start_date=datetime(2025, 1, 1),
    # One process at a time can write to a DuckDB file.
    max_active_tasks=1,
    project_config=ProjectConfig(SHOP, env_vars={"SHOP_DATABASE": str(SHOP / "shop.duckdb")}),
    profile_config=ProfileConfig("shop", "local", profiles_yml_filepath=SHOP / "profiles.yml"),
)
