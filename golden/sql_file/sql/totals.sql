SELECT region, sum(amount)
FROM orders
WHERE day = '{{ ds }}' GROUP BY region;
