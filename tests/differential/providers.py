"""The operators of every other installed provider, with one value of each common type."""

from differential.bank import FEW
from differential.operator_cases import cases_of, provider_modules


def cases(version):
    modules = [name for name in provider_modules() if ".standard." not in name]
    return cases_of("providers", modules, version, FEW)
