{{ config(materialized='incremental') }}
select day, sum(amount) as revenue
from {{ ref('order_facts') }}
{% if is_incremental() %}
where day > (select max(day) from {{ this }})
{% endif %}
group by 1
