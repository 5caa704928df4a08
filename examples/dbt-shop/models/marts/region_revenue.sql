select region, sum(amount) as revenue from {{ ref('customer_orders') }} group by region
