"""Attributes and methods that a task's code could use in Airflow 2.11, and can't in 3.3."""

_DROPPED = {
    "ti": """
        are_dependencies_met are_dependents_done check_and_change_state_before_execution
        clear_db_references clear_next_method_args clear_xcom_data command_as_list current_state
        custom_operator_name dag_model dag_run defer_task dry_run duration email_alert
        emit_state_change_metric ensure_dag error execution_date executor executor_config
        external_executor_id fetch_handle_failure_context filter_for_tis generate_command get_dagrun
        get_email_subject_content get_failed_dep_statuses get_num_running_task_instances
        get_previous_execution_date get_previous_start_date get_rendered_k8s_spec
        get_rendered_template_fields get_task_instance get_truncated_error_traceback handle_failure
        init_on_load init_run_context insert_mapping is_eligible_to_retry is_premature
        is_trigger_log_context job_id key log logger logical_date next_kwargs next_method
        next_retry_datetime next_try_number note operator operator_name
        overwrite_params_with_dag_run_conf pid pool pool_slots prev_attempted_tries
        previous_start_date_success previous_ti previous_ti_success priority_weight queued_by_job_id
        queued_dttm raw ready_for_retry refresh_from_db refresh_from_task render_k8s_pod_yaml
        rendered_task_instance_fields run run_as_user save_to_db schedule_downstream_tasks set_duration
        set_state task_display_name task_instance_note test_mode ti_selector_condition trigger
        trigger_id trigger_timeout triggerer_job unixname updated_at
    """,
    "dag_run": """
        DEFAULT_DAGRUNS_TO_EXAMINE active_runs_of_dags creating_job_id dag dag_hash dag_model
        dag_run_note execution_date external_trigger fetch_task_instance fetch_task_instances find
        find_duplicate generate_run_id get_dag get_latest_runs get_log_filename_template
        get_log_template get_previous_dagrun get_previous_scheduled_dagrun get_run get_state
        get_task_instance get_task_instances id is_backfill last_scheduling_decision log log_template_id
        logger next_dagruns_to_examine notify_dagrun_state_changed queued_at refresh_from_db
        schedule_tis set_state stats_tags task_instance_scheduling_decisions task_instances update_state
        updated_at validate_run_id verify_integrity
    """,
    "dag": """
        allow_future_exec_dates bulk_sync_to_db bulk_write_to_db clear clear_dags concurrency
        concurrency_reached create_dagrun date_range deactivate_stale_dags deactivate_unknown_dags
        default_view execute_callback fail_stop fetch_callback fetch_dagrun filepath following_schedule
        full_filepath get_active_runs get_concurrency_reached get_dagrun get_dagruns_between
        get_default_view get_doc_md get_is_active get_is_paused get_last_dagrun
        get_latest_execution_date get_next_data_interval get_num_active_runs get_num_task_instances
        get_run_data_interval get_run_dates get_task_instances get_task_instances_before get_tree_view
        handle_callback has_dag_runs infer_automated_data_interval is_fixed_time_schedule is_paused
        is_subdag iter_dagrun_infos_between iter_invalid_owner_links latest_execution_date log logger
        next_dagrun_after_date next_dagrun_info normalize_schedule normalized_schedule_interval
        orientation parent_dag pickle pickle_id pickle_info previous_schedule run safe_dag_id
        schedule_interval set_dag_runs_state set_task_group_state set_task_instance_state sub_dag
        subdags sync_to_db task_count tree_view validate_executor_field validate_schedule_and_params
    """,
    "task": """
        HIDE_ATTRS_FROM_UI clear deps expand_mapped_task expand_start_from_trigger extra_links
        get_extra_links get_inlet_defs get_mapped_ti_count get_outlet_defs
        get_parse_time_mapped_ti_count get_task_instances global_operator_extra_link_dict logger
        operator_extra_link_dict priority_weight_total run set_xcomargs_dependencies sla subdag
        supports_lineage xcom_pull xcom_push
    """,
    "Variable": """
        check_for_write_conflict get_val get_variable_from_secrets id is_encrypted log logger on_db_load
        rotate_fernet_key set_val setdefault update val
    """,
    "Connection": """
        debug_info get_connection_from_secrets get_extra get_password id is_encrypted is_extra_encrypted
        log log_info logger on_db_load parse_from_uri rotate_fernet_key set_extra set_password
    """,
    "XCom": """
        clear dag_id dag_run dag_run_id execution_date get_many init_on_load key log logger logical_date
        map_index orm_deserialize_value run_id task_id timestamp value
    """,
    "BaseHook": """
        get_connections
    """,
}
# By the context's key for the object, or by the name of the class.
DROPPED_MEMBERS = {owner: frozenset(names.split()) for owner, names in _DROPPED.items()}

# What to use in place of some of them.
SUCCESSORS = {
    ("ti", "execution_date"): "the context's `logical_date`",
    ("ti", "logical_date"): "the context's `logical_date`",
    ("ti", "dag_run"): "the context's `dag_run`",
    ("ti", "get_dagrun"): "the context's `dag_run`",
    ("ti", "test_mode"): "the context's `test_mode`",
    ("ti", "current_state"): "`ti.state`",
    ("ti", "duration"): "the time since `ti.start_date`",
    ("ti", "log"): "`logging.getLogger(__name__)`",
    ("ti", "operator"): "`ti.task.task_type`",
    ("ti", "operator_name"): "`ti.task.operator_name`",
    ("ti", "pool"): "`ti.task.pool`",
    ("ti", "pool_slots"): "`ti.task.pool_slots`",
    ("ti", "priority_weight"): "`ti.task.priority_weight`",
    ("ti", "task_display_name"): "`ti.task.task_display_name`",
    ("ti", "previous_ti"): "`ti.get_previous_ti()`",
    ("ti", "previous_ti_success"): '`ti.get_previous_ti(state="success")`',
    ("ti", "previous_start_date_success"): "the context's `prev_start_date_success`",
    ("ti", "get_previous_start_date"): "`ti.get_previous_ti().start_date`",
    ("ti", "get_previous_execution_date"): "`ti.get_previous_dagrun().logical_date`",
    ("dag_run", "execution_date"): "`dag_run.logical_date`",
    ("dag_run", "external_trigger"): '`dag_run.run_type == "manual"`',
    ("dag_run", "is_backfill"): '`dag_run.run_type == "backfill"`',
    ("dag_run", "id"): "`dag_run.run_id`",
    ("dag_run", "dag"): "the context's `dag`",
    ("dag_run", "get_dag"): "the context's `dag`",
    ("dag_run", "get_state"): "`dag_run.state`",
    ("dag_run", "get_previous_dagrun"): "`ti.get_previous_dagrun()`",
    ("dag_run", "get_task_instance"): "`ti.get_task_states(dag_id, task_ids=[...], run_ids=[run_id])`",
    ("dag_run", "get_task_instances"): "`ti.get_task_states(dag_id, run_ids=[run_id])`",
    ("dag", "schedule_interval"): "`dag.timetable`",
    ("dag", "normalized_schedule_interval"): "`dag.timetable`",
    ("dag", "concurrency"): "`dag.max_active_tasks`",
    ("dag", "fail_stop"): "`dag.fail_fast`",
    ("dag", "full_filepath"): "`dag.fileloc`",
    ("dag", "filepath"): "`dag.relative_fileloc`",
    ("dag", "task_count"): "`len(dag.tasks)`",
    ("dag", "get_dagrun"): "the context's `dag_run`",
    ("dag", "get_last_dagrun"): "`ti.get_previous_dagrun()`",
    ("dag", "get_num_active_runs"): '`ti.get_dr_count(dag_id, states=["running"])`',
    ("dag", "get_task_instances"): "`ti.get_task_states(...)`",
    ("task", "xcom_push"): '`context["ti"].xcom_push(key, value)`',
    ("task", "xcom_pull"): '`context["ti"].xcom_pull(task_ids=...)`',
    ("Variable", "update"): "`Variable.set`",
    ("Variable", "setdefault"): "`Variable.get` with `default=`, and `Variable.set`",
    ("Connection", "get_password"): "`.password`",
    ("Connection", "get_extra"): "`.extra`",
    ("Connection", "get_connection_from_secrets"): "`Connection.get`",
    ("XCom", "get_many"): "`ti.xcom_pull(task_ids=[...])`",
    ("XCom", "clear"): "`XCom.delete`",
    ("BaseHook", "get_connections"): "`get_connection`",
}

EXECUTION_DATE_VARIABLE = "AIRFLOW_CTX_EXECUTION_DATE"
LOGICAL_DATE_VARIABLE = "AIRFLOW_CTX_LOGICAL_DATE"
