#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

# Status 1 is an answer: some product is held. Status 2 means that Weir could not run, and stops the job.
# Files that Weir has seen before are skipped.
weir ingest orders incoming || [ $? -eq 1 ]

held=()
for model in category_sales revenue; do
  weir gate "$model" || { [ $? -eq 1 ] || exit 2; held+=("$model+"); }
done

if [ ${#held[@]} -eq 0 ]; then
  exec dbt build
fi
echo "Held by Weir: ${held[*]}"
exec dbt build --exclude "${held[@]}"
