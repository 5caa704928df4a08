select method, count(*) as parcels from {{ ref('stg_shipments') }} group by method
