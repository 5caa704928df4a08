{{ config(materialized='incremental') }}
select id, customer_id, cast(ordered_at as date) as day, channel, category, amount, quantity
from {{ ref('real_orders') }}
{% if is_incremental() %}
where ordered_at >= (select max(day) + 1 from {{ this }})
{% endif %}
