#include "control/erasure_tables.h"

#include <fmt/core.h>

#include <array>

namespace weir::control {
namespace {

// A column that may quote feed values, as text or inside JSON.
struct QuotingColumn {
  std::string_view table;
  std::string_view key;  // An indexed column.
  std::string_view column;
  bool json;
};

constexpr std::array<QuotingColumn, 8> kQuotingColumns{{{"findings", "id", "finding", true},
                                                        {"trials", "id", "report", true},
                                                        {"events", "id", "message", false},
                                                        {"events", "id", "detail", true},
                                                        {"strays", "sequence", "reason", false},
                                                        {"feeds", "name", "stalled", false},
                                                        {"alert_threads", "thread", "message", true},
                                                        {"alert_outbox", "position", "message", true}}};

}  // namespace

void ErasureTables::BeginRewrite(const JournalledRewrite& rewrite) {
  database_.Execute("INSERT INTO erasure_journal VALUES (?, ?)", {rewrite.sequence, rewrite.plan.Dump()});
}

std::vector<JournalledRewrite> ErasureTables::UnfinishedRewrites() {
  std::vector<JournalledRewrite> rewrites;
  for (const store::Row& row : database_.Query("SELECT sequence, plan FROM erasure_journal"))
    rewrites.push_back({{row[0].integer()}, row[1].json()});
  return rewrites;
}

void ErasureTables::EndRewrite(Sequence sequence) {
  database_.Execute("DELETE FROM erasure_journal WHERE sequence = ?", {sequence});
}

void ErasureTables::RewriteQuotes(const std::function<std::string(std::string_view)>& text,
                                  const std::function<Json(Json)>& json) {
  for (const QuotingColumn& place : kQuotingColumns) {
    for (const store::Row& row :
         database_.Query(fmt::format("SELECT {}, {} FROM {}", place.key, place.column, place.table))) {
      const std::string& stored = row[1].text();
      if (stored.empty()) continue;
      const std::string rewritten = place.json ? json(row[1].json()).Dump() : text(stored);
      if (rewritten == stored) continue;
      database_.Execute(fmt::format("UPDATE {0} SET {1} = ? WHERE {2} = ? AND {1} = ?", place.table,
                                    place.column, place.key),
                        {rewritten, row[0], stored});
    }
  }
}

}  // namespace weir::control
