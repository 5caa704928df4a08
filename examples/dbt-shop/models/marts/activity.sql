select customer_id, day, 'order' as kind from {{ ref('order_facts') }}
union all
select customer_id, joined, 'sign-up' from {{ ref('stg_customers') }}
