#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

# Status 1 is an answer: some model is held. Status 2 means that Weir could not run, and stops the job.
for feed in customers orders; do
  weir ingest $feed incoming/$feed || [ $? -eq 1 ]
done

rebuild=$(weir dbt rebuild)
[ -z "$rebuild" ] || dbt run --full-refresh --select "$rebuild"

held=$(weir dbt exclude)
dbt build --exclude "$held"
