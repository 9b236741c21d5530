dependencies: [airflow-provider-fivetran-async]
features: [deferrable]
