"""The names under which a distribution is imported, as far as its own name tells."""

from __future__ import annotations

import re

_IRREGULAR = {
    "absl-py": "absl",
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "Bio",
    "boto3": "botocore s3transfer",
    "cassandra-driver": "cassandra",
    "cx-oracle": "cx_Oracle",
    "astronomer-cosmos": "cosmos",
    "dag-factory": "dagfactory",
    "dnspython": "dns",
    "gitpython": "git",
    "google-api-python-client": "googleapiclient apiclient",
    "grpcio": "grpc",
    "ipython": "IPython",
    "matplotlib": "mpl_toolkits",
    "mysqlclient": "MySQLdb",
    "opencv-contrib-python": "cv2",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "opensearch-py": "opensearchpy",
    "pillow": "PIL",
    "protobuf": "google",
    "pycryptodome": "Crypto",
    "pycryptodomex": "Cryptodome",
    "pygithub": "github",
    "pyjwt": "jwt",
    "pymongo": "bson gridfs",
    "pymupdf": "fitz",
    "pyopenssl": "OpenSSL",
    "pypdf2": "PyPDF2",
    "pyserial": "serial",
    "pywinrm": "winrm",
    "pyyaml": "yaml",
    "pyzmq": "zmq",
    "ruamel-yaml": "ruamel",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkg_resources",
    "slackclient": "slack",
    "universal-pathlib": "upath",
    "websocket-client": "websocket",
}
# Apart from those, since other packages have some of these names too.
_DJANGO_APPS = {
    "django-admin-sortable2": "adminsortable2",
    "django-colorfield": "colorfield",
    "django-cors-headers": "corsheaders",
    "django-environ": "environ",
    "django-filter": "django_filters",
    "django-import-export": "import_export",
    "django-model-utils": "model_utils",
    "django-modelcluster": "modelcluster",
    "django-ninja": "ninja",
    "django-storages": "storages",
    "django-taggit": "taggit",
    "django-treebeard": "treebeard",
    "djangorestframework": "rest_framework",
}
# Families whose members share one top-level package, such as google-cloud-storage.
_NAMESPACES = frozenset(
    {"azure", "databricks", "dbt", "google", "mysql", "openlineage", "opentelemetry", "snowflake", "soda"}
)
_DECORATION = re.compile(r"^(python|apache|astronomer|acryl)-|-(python|py|binary|client|sdk|core|api)$")


def import_names(distribution: str) -> set[str]:
    """For a normalised name. It errs towards too many, which can only spare a warning."""
    names = {distribution, _DECORATION.sub("", distribution), _DECORATION.sub("", distribution, count=1)}
    # As a prefix, it would take in every provider.
    names.discard("airflow")
    names |= {distribution.partition("-")[0]} & _NAMESPACES
    irregular = _IRREGULAR.get(distribution) or _DJANGO_APPS.get(distribution, "")
    return {name.replace("-", "_") for name in names} | set(irregular.split())


_NAMED_AS_IMPORTED = frozenset(
    """boto3 botocore duckdb great_expectations gspread gusty httpx kubernetes matplotlib mlflow numpy openai
    openpyxl pandas paramiko polars pyarrow pydantic pymongo pymysql pyspark redis requests scipy seaborn
    sentry_sdk slack_sdk tensorflow torch xgboost aiohttp chardet dacite dataclasses_json fabric geojson
    geopandas jsonlines lxml markdown nbconvert nbformat papermill py7zr requests_oauthlib shapely tldextract
    tqdm typing_extensions unidecode xlrd xmltodict""".split()  # noqa: SIM905
)


# Top-level modules of libraries that know nothing of Airflow.
GENERAL_LIBRARIES = _NAMED_AS_IMPORTED - {"gusty"} | {"django", "dotenv", "loguru", "sklearn", "toolz"}


def well_known_distribution(module: str) -> str | None:
    """Only where there is no doubt: a guess could have a private name installed from a public index."""
    if module in _NAMED_AS_IMPORTED:
        return module.replace("_", "-")
    providers = [name for name, modules in _IRREGULAR.items() if modules == module]
    return providers[0] if len(providers) == 1 and module != "google" else None
