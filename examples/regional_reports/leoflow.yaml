# The DAG has a group for each region, so the list must be known when compiling.
compile:
  env: {REPORT_REGIONS: "eu,us"}
