select category, sum(amount) as sales
from read_json('incoming/*.jsonl', union_by_name = true)
group by category
