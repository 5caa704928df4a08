with counted as (
  select name, category, count(*) as orders from {{ ref('customer_orders') }} group by 1, 2
),
ranked as (
  select *, row_number() over (partition by name order by orders desc, category) as place from counted
)
select name, category from ranked where place = 1
