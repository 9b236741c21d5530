"""A seeded part of the `providers` suite, since importing every provider takes long."""

import random

from differential.bank import FEW
from differential.operator_cases import cases_of, provider_modules


def cases(version):
    modules = [name for name in provider_modules() if ".standard." not in name]
    return cases_of("providers", random.Random(0).sample(modules, 12), version, FEW)
