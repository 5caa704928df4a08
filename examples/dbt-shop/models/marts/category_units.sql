select category, sum(quantity) as units from {{ ref('order_facts') }} group by category
