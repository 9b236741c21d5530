"""The keywords of hooks' public methods."""

import pytest

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog

PACKAGE = b"""
import functools
import vendor
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import BaseHook

def logged(function):
    @functools.wraps(function)
    def wrapper(self, *args, **kwargs):
        return function(self, *args, **kwargs)
    return wrapper

def renaming(function):
    def wrapper(self, *args, **kwargs):
        kwargs["new"] = kwargs.pop("old", None)
        return function(self, *args, **kwargs)
    return wrapper

class Paging:
    def page(self, size): ...

class Acme(Paging, BaseHook):
    def send(self, target, /, text, *rest, urgent=False): ...
    def close(self): ...
    def anything(self, **options): ...
    @staticmethod
    def parse(text): ...
    @logged
    def fetch(self, key): ...
    @renaming
    def move(self, new): ...
    @vendor.wrap
    def wrapped(self, key): ...

class Child(Acme):
    def page(self, **options): ...

class Vendored(vendor.Client, Acme): ...

class Warehouse(PostgresHook): ...
"""


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    build_catalog([Distribution("acme", "1.0", {"acme/__init__.py": PACKAGE})], folder, fallback=Catalog())
    return Catalog(folder)


@pytest.mark.parametrize(
    ("hook", "method", "keywords"),
    [
        ("acme.Acme", "send", ("text", "urgent")),
        ("acme.Acme", "close", ()),
        ("acme.Acme", "parse", ("text",)),
        ("acme.Acme", "fetch", ("key",)),
        ("acme.Acme", "page", ("size",)),
        ("acme.Child", "fetch", ("key",)),
        ("acme.Warehouse", "get_first", ("sql", "parameters")),
        ("airflow.hooks.base.BaseHook", "get_connection", ("conn_id",)),
        ("airflow.providers.amazon.aws.hooks.s3.S3Hook", "read_key", ("key", "bucket_name")),
        ("acme.Acme", "anything", None),
        ("acme.Acme", "move", None),
        ("acme.Acme", "wrapped", None),
        ("acme.Acme", "absent", None),
        ("acme.Child", "page", None),
        ("acme.Vendored", "send", None),
        ("acme.Absent", "send", None),
    ],
)
def test_a_methods_keywords_are_given_only_where_all_are_known(catalog, hook, method, keywords):
    assert catalog.method_keywords(hook, method) == keywords
