select count(*) as orders, sum(amount) as revenue
from read_json('incoming/*.jsonl', union_by_name = true)
