select id as order_id, shipping ->> 'country' as country, shipping ->> 'method' as method
from {{ ref('stg_orders') }}
