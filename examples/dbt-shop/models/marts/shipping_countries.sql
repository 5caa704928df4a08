select country, count(*) as parcels from {{ ref('stg_shipments') }} group by country
