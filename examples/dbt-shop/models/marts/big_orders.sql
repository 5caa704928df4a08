select id, customer_id from {{ ref('real_orders') }} where amount > 80
