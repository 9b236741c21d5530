INSERT INTO revenue (day, region, cents)
SELECT day, region, sum(cents) FROM orders WHERE day = '{{ ds }}' GROUP BY day, region ORDER BY region
ON CONFLICT (day, region) DO UPDATE SET cents = excluded.cents
RETURNING region, cents;
