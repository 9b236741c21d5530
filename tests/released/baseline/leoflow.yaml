baseline: leoflow-baseline.json
