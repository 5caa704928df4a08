select orders.*, customers.name, customers.region
from {{ ref('order_facts') }} as orders
join {{ ref('stg_customers') }} as customers using (customer_id)
