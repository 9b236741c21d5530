select sum(amount) from orders where day = '{{ ds }}'
