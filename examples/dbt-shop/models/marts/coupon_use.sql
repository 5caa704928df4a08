select day, count(coupon) as with_coupon
from {{ ref('order_facts') }} as facts
join {{ ref('stg_orders') }} as orders on orders.id = facts.id
group by day
