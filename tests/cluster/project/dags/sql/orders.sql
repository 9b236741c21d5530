SELECT region, cents FROM (VALUES ('north', 2000), ('south', 4500)) AS orders (region, cents)
WHERE cents > {{ params.least }} ORDER BY region
