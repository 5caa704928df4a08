select channel, count(*) as orders from {{ ref('real_orders') }} group by channel
