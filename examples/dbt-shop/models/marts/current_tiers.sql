select tier, count(*) as customers from {{ ref('tier_history') }} where dbt_valid_to is null group by tier
