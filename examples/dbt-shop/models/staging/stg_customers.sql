select id as customer_id, name, upper(region) as region, tier, cast(joined as date) as joined
from {{ source('raw', 'customers') }}
