dependencies: [astronomer-cosmos==1.15.1, dbt-core<1.12, dbt-duckdb]
real_imports: [cosmos]
compile:
  # Cosmos would run `dbt ls` to find the models.
  dbt_manifests: {shop: shop/target/manifest.json}
