select category from {{ ref('category_sales') }} order by sales desc limit 1
