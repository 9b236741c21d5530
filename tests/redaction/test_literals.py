import pytest

from leoflow_compiler.loading.redaction.literals import literal_secrets


@pytest.mark.parametrize(
    "source",
    [
        'PASSWORD = "hunter2"',
        'self.api_key: str = "hunter2"',
        'os.environ["AWS_SECRET_ACCESS_KEY"] = "hunter2"',
        'connect(passwd=b"hunter2")',
        'def connect(host, token="hunter2"): ...',
        'os.getenv("DB_PASSWORD", "hunter2")',
        'password = Variable.get("shop", default_var="hunter2")',
        'env = [{"name": "DB_PASSWORD", "value": "hunter2"}]',
        'run(["mysql", "--password", "hunter2"])',
        'requests.get(url, auth=("app", "hunter2"))',
        'url = f"pg://app:hunter2@{host}/shop"',
        'url = "https://host/path?a=1&token=hunter2"',
        'command = "curl -s -u app:hunter2 https://host"',
        'def load(user, password): ...\nload("app", "hunter2")',
        'command = "PGPASSWORD=hunter2 psql"',
        'extra = \'{"client_secret": "hunter2"}\'',
    ],
)
def test_a_literal_secret_is_found(source):
    assert [secret.value for secret in literal_secrets(source)] == ["hunter2"]


@pytest.mark.parametrize(
    "source",
    [
        'connect(password="", token=None, max_tokens="4096", next_token="abcdef")',
        'connect(secret_name="shop", token_conn_id="shop", password_file="a.txt", token_url="https://a")',
        'password = "{{ var.value.password }}"',
        'password = Variable.get("shop_password")',
        'password = parser.get("shop", "password")',
        'url = f"pg://app:{password}@db/shop"',
        'url = "pg://app:%s@db/shop" % password',
        'command = "PGPASSWORD=$SECRET psql --password ${OTHER}"',
        'Secret(deploy_type="env", secret="shop", key="password")',
        'connect(proxy="http://proxy:3128", service_account="loader")',
    ],
)
def test_a_reference_is_no_secret(source):
    assert literal_secrets(source) == ()


SOURCE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    PASSWORD = (
        "SECRET"
    )
    with DAG("a"):
        BashOperator(task_id="named", bash_command="load", env={"API_KEY": "SECRET-b"})
        BashOperator(task_id="used", bash_command=f"load {PASSWORD}")

        @task
        def body():
            connect(token="SECRET-c")

        body()
"""


def test_an_excerpt_is_masked(project, leoflow):
    project({"a.py": SOURCE.replace("SECRET", "hunter2"), "b.py": 'DAG(airflow, token="hunter2" 1)'})
    shown = leoflow("check").stdout
    assert shown.count("warning[literal-secret]") == 3
    assert 'env={"API_KEY": "*********"}' in shown
    assert 'token="*******" 1' in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_a_changed_secret_is_a_masked_change(format, project, leoflow):
    project(
        {"old/a.py": SOURCE.replace("SECRET", "hunter2"), "new/a.py": SOURCE.replace("SECRET", "hunter3")}
    )
    finished = leoflow("diff", "old", "new", "--format", format, "--exit-code")
    assert finished.status == 1
    assert "hunter" not in finished.stdout + finished.stderr
    assert "load *** (changed)" in finished.stdout
    assert finished.stdout.count("*** (changed)") >= 3


def test_a_password_that_is_an_ordinary_word_leaves_names_readable(project, leoflow):
    source = """
        from airflow.providers.postgres.hooks.postgres import PostgresHook
        from airflow.sdk import DAG

        PASSWORD = "postgres"
        DAG("postgres load")
    """
    project({"leoflow.yaml": "", "a.py": source})
    shown = leoflow("check").stdout
    assert "apache-airflow-providers-postgres" in shown
    assert "'postgres load' is not a valid dag_id" in shown
    assert 'PASSWORD = "********"' in shown
