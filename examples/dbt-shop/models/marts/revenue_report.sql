select day, revenue, sum(revenue) over (order by day) as to_date from {{ ref('daily_revenue') }}
