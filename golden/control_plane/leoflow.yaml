target: leoflow-1.0
dag_id: orders
ignore: [hidden-failure]
dag_source: etl.py
connectors: [aws, http]
owner: data
tags: [sales]
connections: [lake, warehouse]
variables: [region]
min_idle_workers: 1
staging: {enabled: true, size: 5Gi}
alerts:
  on_failure: [{type: slack, conn: oncall}]
defaults:
  retries: 2
  resources: {cpu: 500m, memory: 1Gi}
tasks:
  load:
    retries: 5
    size: 2
    env: {BATCH: "500"}
    resources: {limits: {memory: 4Gi}}
