"""Start Fivetran syncs, and wait for them in three ways."""

import os

import pendulum
from airflow.sdk import DAG
from fivetran_provider_async.hooks import FivetranHook
from fivetran_provider_async.operators import FivetranOperator
from fivetran_provider_async.sensors import FivetranSensor

# The hook ignores its connection's host, so this is the only way to point it at a stand-in.
FivetranHook.api_protocol = os.getenv("FIVETRAN_API_PROTOCOL", "https")
FivetranHook.api_host = os.getenv("FIVETRAN_API_HOST", "api.fivetran.com")

with DAG(
    "fivetran_sync",
    schedule="@daily",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    params={"hand_off": True},
):
    # The operator returns the time of the sync before its own. A sensor that isn't handed that time
    # takes the latest sync as the old one, and so misses a sync that has already ended.
    start_crm = FivetranOperator(
        task_id="start_crm", connector_id="crm", wait_for_completion=False, deferrable=False
    )
    start_crm >> FivetranSensor(
        task_id="wait_for_crm",
        connector_id="crm",
        completed_after_time="{{ ti.xcom_pull('start_crm') if params.hand_off else '' }}",
        deferrable=False,
        mode="reschedule",
        poke_interval=2,
        timeout=3,
    )

    # By default the provider defers, both in the sensor and in an operator that waits by itself.
    start_billing = FivetranOperator(
        task_id="start_billing", connector_id="billing", wait_for_completion=False
    )
    start_billing >> FivetranSensor(
        task_id="wait_for_billing",
        connector_id="billing",
        completed_after_time="{{ ti.xcom_pull('start_billing') }}",
        poke_interval=1,
        timeout=60,
        # A deferred FivetranSensor heeds only this limit.
        execution_timeout=pendulum.duration(seconds=60),
    )
    FivetranOperator(task_id="sync_ads", connector_id="ads", poll_frequency=1)
