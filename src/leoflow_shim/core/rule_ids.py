"""The names under which problems are reported."""

from typing import Literal, NewType

# What a stage reports without a `Rule` at hand. Each has a file in the compiler's check/rules/ to explain it.
# A rule that does its own checking is not listed here.
StageRuleId = Literal[
    "airflow2-deprecated",
    "airflow2-removed",
    "assumed-call",
    "assumed-edge",
    "assumed-environment",
    "assumed-name",
    "assumed-unset",
    "assumed-working-directory",
    "breaks-when-run",
    "changed-default",
    "cluster-policy",
    "cycle",
    "duplicate-dag-id",
    "duplicate-task-id",
    "invalid-argument",
    "invalid-config",
    "invalid-id",
    "invalid-mapping",
    "invalid-mode",
    "invalid-schedule",
    "invalid-trigger-rule",
    "invalid-wiring",
    "limit-exceeded",
    "load-error",
    "missing-argument",
    "not-rewritten",
    "opaque-structure",
    "runtime-shape",
    "skipped-requirement",
    "stale-dbt-manifest",
    "syntax-error",
    "top-level-side-effect",
    "undeclared-import",
    "undeclared-provider",
    "unknown-argument",
    "unknown-import",
    "unknown-operator",
    "unsearched-import",
    "unsupported-value",
    "worker-died",
]
# The id of a `Rule`, be it leoflow's or a project's own.
DeclaredRuleId = NewType("DeclaredRuleId", str)
RuleId = StageRuleId | DeclaredRuleId
