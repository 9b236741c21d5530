dependencies: [airflow-provider-fivetran-async]
features: [deferrable]
# The sensors poke every few seconds, so that a local run is quick.
ignore: [sensor-mode]
