"""Each generated program gets an error or a finding, or equals Airflow's. `make fuzz` tries many more."""

import pytest

from generated.trial import FAULTS, judge_seeds

SEEDS = range(150)


@pytest.fixture(scope="module")
def judgements(airflow_python):
    return list(judge_seeds(SEEDS, airflow_python))


@pytest.mark.parametrize("fault", FAULTS)
def test_no_program_ends_in(fault, judgements):
    assert {one.program.seed: one.detail for one in judgements if one.outcome == fault} == {}


def test_a_fair_share_compiles(judgements):
    equal = [one for one in judgements if one.outcome == "equal"]
    assert len(equal) > 0.2 * len(SEEDS)
