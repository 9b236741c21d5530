"""Every id that the source reports or looks for is a rule that `explain` knows."""

import ast
from pathlib import Path
from typing import get_args

import leoflow_compiler
from leoflow_compiler.check.registry import built_in_rules
from leoflow_shim.core.rule_ids import StageRuleId


def test_each_id_that_a_stage_may_report_is_explained():
    assert set(get_args(StageRuleId)) <= set(built_in_rules().ids)


def test_a_diagnostics_rule_is_compared_only_with_real_ids():
    compared = set()
    for path in Path(leoflow_compiler.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.Compare(left=ast.Attribute(attr="rule"), comparators=[other]):
                    compared |= {part.value for part in ast.walk(other) if isinstance(part, ast.Constant)}
    assert "load-error" in compared
    assert compared <= set(built_in_rules().ids)
