#include "control/feeds.h"

#include <fmt/core.h>

#include <unordered_map>

#include "base/hash.h"
#include "base/text.h"

namespace weir::control {
namespace {

constexpr size_t kFieldsWrittenAtOnce = 32;  // Each statement is a round trip to PostgreSQL.

}  // namespace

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

detect::SavedBaseline Feeds::Baseline(const std::string& feed) {
  detect::SavedBaseline saved;
  // One statement, so that a reader without the lock never gets parts of two saves.
  for (store::Row& row : database_.Query("SELECT field, saved FROM field_baselines WHERE feed = ? UNION ALL "
                                         "SELECT NULL, saved FROM feed_baselines WHERE feed = ?",
                                         {feed, feed})) {
    if (row[0].is_null()) {
      saved.feed_wide = row[1].TakeText();
    } else {
      saved.fields.push_back({row[0].TakeText(), row[1].TakeText()});
    }
  }
  return saved;
}

int64_t Feeds::BaselineVersion(const std::string& feed) {
  return database_.QueryValue("SELECT version FROM feed_baselines WHERE feed = ?", {feed}).integer();
}

bool Feeds::HasField(const std::string& feed, const std::string& field) {
  return !database_.Query("SELECT 1 FROM field_baselines WHERE feed = ? AND field = ?", {feed, field})
              .empty();
}

std::vector<std::string> Feeds::FieldNames(const std::string& feed) {
  std::vector<std::string> names;
  for (store::Row& row : database_.Query("SELECT field FROM field_baselines WHERE feed = ?", {feed}))
    names.push_back(row[0].TakeText());
  return names;
}

int64_t Feeds::SetBaseline(const std::string& feed, const detect::SavedBaseline& saved, const Json& summary) {
  const auto version = static_cast<int64_t>(Hash64(RandomBytes(8)) | 1U);
  database_.Transaction([&] {
    Set(feed, "summary", summary.Dump());
    database_.Execute(
        "INSERT INTO feed_baselines VALUES (?, ?, ?) ON CONFLICT (feed) DO UPDATE SET version = "
        "excluded.version, saved = excluded.saved",
        {feed, version, store::Blob{saved.feed_wide}});
    SetFields(feed, saved.fields);
  });
  return version;
}

void Feeds::SetFields(const std::string& feed, const std::vector<detect::SavedBaseline::Field>& fields) {
  std::unordered_map<std::string, int64_t> stored;
  for (store::Row& row : database_.Query("SELECT field, digest FROM field_baselines WHERE feed = ?", {feed}))
    stored.emplace(row[0].TakeText(), row[1].integer());

  std::vector<store::Value> values;
  std::vector<std::string> tuples;
  const auto write = [&] {
    database_.Execute(fmt::format("INSERT INTO field_baselines VALUES {} ON CONFLICT (feed, field) DO UPDATE "
                                  "SET digest = excluded.digest, saved = excluded.saved",
                                  Join(tuples, ", ")),
                      values);
    values.clear();
    tuples.clear();
  };
  for (const auto& [name, bytes] : fields) {
    const auto digest = static_cast<int64_t>(Hash64(bytes));
    if (const auto known = stored.extract(name); known && known.mapped() == digest) continue;
    values.insert(values.end(), {feed, name, digest});
    values.emplace_back(store::Blob{bytes});
    tuples.emplace_back("(?, ?, ?, ?)");
    if (tuples.size() == kFieldsWrittenAtOnce) write();
  }
  if (!tuples.empty()) write();
  for (const auto& gone : stored)
    database_.Execute("DELETE FROM field_baselines WHERE feed = ? AND field = ?", {feed, gone.first});
}

Json Feeds::UsualSchema(const std::string& feed) {
  return database_.QueryValue("SELECT usual_schema FROM feeds WHERE name = ?", {feed}).json();
}

void Feeds::SetUsualSchema(const std::string& feed, const Json& schema) {
  Set(feed, "usual_schema", schema.Dump());
}

record::FormerReading Feeds::FormerReading(const std::string& feed) {
  const auto rows =
      database_.Query("SELECT former_through, former_encoding FROM feeds WHERE name = ?", {feed});
  if (rows.empty()) return {};
  return {Sequence{rows[0][0].integer()}, rows[0][1].text()};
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
