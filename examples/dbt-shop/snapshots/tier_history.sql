{% snapshot tier_history %}
{{ config(strategy='check', unique_key='customer_id', check_cols=['tier']) }}
select customer_id, tier from {{ ref('stg_customers') }}
{% endsnapshot %}
