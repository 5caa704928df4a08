{{ config(materialized='ephemeral') }}
select * from {{ ref('stg_orders') }} where not is_test
