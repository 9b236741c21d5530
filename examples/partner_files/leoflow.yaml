# FileSensor comes with Airflow, so there is nothing to declare.
# The sensors poke every few seconds, so that a local run is quick.
ignore: [sensor-mode]
