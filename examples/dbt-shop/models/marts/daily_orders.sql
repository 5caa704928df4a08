select day, count(*) as orders from {{ ref('order_facts') }} group by day
