#include "control/splits.h"

#include <fmt/format.h>

namespace weir::control {

std::vector<SplitBatch> Splits::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT product, feed, sequence, record, incident, episode, head_delivered FROM splits WHERE {}",
      condition);
  std::vector<SplitBatch> splits;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    splits.push_back({.product = row[0].text(),
                      .feed = row[1].text(),
                      .batch = {row[2].integer()},
                      .record = static_cast<uint64_t>(row[3].integer()),
                      .incident = {row[4].integer()},
                      .episode = row[5].integer(),
                      .head_delivered = row[6].integer() != 0});
  }
  return splits;
}

void Splits::Add(const SplitBatch& split) {
  database_.Execute("INSERT INTO splits VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {split.product, split.feed, split.batch, split.record, split.incident, split.episode,
                     split.head_delivered});
}

std::optional<SplitBatch> Splits::Find(const std::string& product, Sequence batch) {
  const std::vector<SplitBatch> found = Select("product = ? AND sequence = ?", {product, batch});
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<SplitBatch> Splits::From(const std::string& product, Sequence batch) {
  return Select("product = ? AND sequence >= ? ORDER BY sequence", {product, batch});
}

std::optional<uint64_t> Splits::RecordOf(Sequence batch) {
  const std::vector<SplitBatch> found = Select("sequence = ? LIMIT 1", {batch});
  return found.empty() ? std::nullopt : std::optional(found.front().record);
}

void Splits::SetHeadDelivered(const std::string& product, Sequence batch) {
  database_.Execute("UPDATE splits SET head_delivered = 1 WHERE product = ? AND sequence = ?",
                    {product, batch});
}

void Splits::SetRecord(Sequence batch, uint64_t record) {
  database_.Execute("UPDATE splits SET record = ? WHERE sequence = ?", {record, batch});
}

void Splits::Forget(const std::string& product, const std::string& feed, Sequence from) {
  database_.Execute("DELETE FROM splits WHERE product = ? AND feed = ? AND sequence >= ?",
                    {product, feed, from});
}

void Splits::Copy(const std::string& from, const std::string& to) {
  database_.Execute("DELETE FROM splits WHERE product = ?", {to});
  for (SplitBatch& split : From(from, {})) {
    split.product = to;
    Add(split);
  }
}

}  // namespace weir::control
