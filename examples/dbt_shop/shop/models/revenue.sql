select region, sum({{ in_euros('cents') }}) as euros
from {{ ref('orders') }}
group by region
