#include "control/feeds.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace weir::control {

Feed Feeds::Get(const std::string& feed) {
  const auto rows =
      database_.Query("SELECT epoch, inspected_at, stalled, summary FROM feeds WHERE name = ?", {feed});
  if (rows.empty()) return {};
  const store::Row& row = rows.front();
  return {row[0].integer(), row[1].is_null() ? std::nullopt : std::optional(row[1].time()), row[2].text(),
          row[3].json()};
}

void Feeds::Set(const std::string& feed, std::string_view column, const store::Value& value) {
  database_.Execute(
      fmt::format(
          "INSERT INTO feeds (name, {0}) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET {0} = excluded.{0}",
          column),
      {feed, value});
}

void Feeds::NextEpoch(const std::string& feed) { Set(feed, "epoch", Get(feed).epoch + 1); }
void Feeds::SetInspected(const std::string& feed, Time at) { Set(feed, "inspected_at", at); }
void Feeds::SetStalled(const std::string& feed, const std::string& reason) { Set(feed, "stalled", reason); }

std::string Feeds::Baseline(const std::string& feed) {
  return database_.QueryValue("SELECT saved FROM baselines WHERE feed = ?", {feed}).text();
}

int64_t Feeds::BaselineVersion(const std::string& feed) {
  return database_.QueryValue("SELECT version FROM baselines WHERE feed = ?", {feed}).integer();
}

int64_t Feeds::SetBaseline(const std::string& feed, std::string_view saved, const Json& summary) {
  const auto version = static_cast<int64_t>(Hash64(RandomBytes(8)) | 1U);
  Set(feed, "summary", summary.Dump());
  database_.Execute(
      "INSERT INTO baselines VALUES (?, ?, ?) ON CONFLICT (feed) DO UPDATE SET version = excluded.version, "
      "saved = excluded.saved",
      {feed, version, store::Blob{saved}});
  return version;
}

Json Feeds::UsualSchema(const std::string& feed) {
  return database_.QueryValue("SELECT usual_schema FROM feeds WHERE name = ?", {feed}).json();
}

void Feeds::SetUsualSchema(const std::string& feed, const Json& schema) {
  Set(feed, "usual_schema", schema.Dump());
}

bool Feeds::HasLearned(const std::string& feed, const std::string& name, const std::string& sha256) {
  return !database_
              .Query("SELECT 1 FROM learned WHERE feed = ? AND name = ? AND sha256 = ?", {feed, name, sha256})
              .empty();
}

void Feeds::AddLearned(const std::string& feed, const std::string& name, const std::string& sha256) {
  database_.Execute("INSERT INTO learned VALUES (?, ?, ?) ON CONFLICT DO NOTHING", {feed, name, sha256});
}

void Feeds::ClearLearned(const std::string& feed) {
  database_.Execute("DELETE FROM learned WHERE feed = ?", {feed});
}

}  // namespace weir::control
