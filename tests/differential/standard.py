"""The operators of the standard provider, with the whole bank."""

from differential.bank import VALUES
from differential.operator_cases import cases_of, provider_modules


def cases(version):
    modules = [name for name in provider_modules() if ".standard." in name]
    return cases_of("standard", modules, version, VALUES)
