compile:
  env: {SHOP_STAGE: prod}
  variables: {regions: '["eu", "us"]'}
