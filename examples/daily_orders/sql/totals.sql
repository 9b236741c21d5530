DELETE FROM daily_totals WHERE day = '{{ ds }}';

INSERT INTO daily_totals (day, region, amount)
SELECT day, region, sum(amount) FROM orders WHERE day = '{{ ds }}' GROUP BY day, region;
