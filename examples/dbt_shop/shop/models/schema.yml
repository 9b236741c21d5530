models:
  - name: revenue
    columns:
      - name: region
        data_tests: [unique]
