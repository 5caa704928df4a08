#include "control/findings.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::control {

std::string_view Name(Mark mark) {
  if (mark == Mark::kNone) return "";
  return mark == Mark::kUseful ? "useful" : "noise";
}

Mark ParseMark(std::string_view name) {
  if (name == Name(Mark::kUseful)) return Mark::kUseful;
  return name == Name(Mark::kNoise) ? Mark::kNoise : Mark::kNone;
}

std::vector<StoredFinding> Findings::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT id, feed, incident, episode, finding, at, last_seen, batches, is_over, snooze, "
      "snoozed_severity, mark "
      "FROM findings WHERE {}",
      condition);
  std::vector<StoredFinding> findings;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    findings.push_back(
        {.id = row[0].integer(),
         .feed = row[1].text(),
         .incident = {row[2].integer()},
         .episode = row[3].integer(),
         .finding = detect::FindingFromJson(row[4].json()),
         .at = row[5].time(),
         .last_seen = {row[6].integer()},
         .batches = row[7].integer(),
         .over = row[8].integer() != 0,
         .snooze = row[9].integer(),
         .snoozed_severity = detect::ParseSeverity(row[10].text()).value_or(detect::Severity::kInfo),
         .mark = ParseMark(row[11].text())});
  }
  return findings;
}

int64_t Findings::Add(const StoredFinding& stored) {
  const detect::Finding& finding = stored.finding;
  const int64_t id = LastId() + 1;
  database_.Execute(
      "INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {id, stored.feed, stored.incident, stored.episode, finding.Key(), Name(finding.kind), finding.sequence,
       finding.ended, ToJson(finding).Dump(), stored.at, stored.last_seen, stored.batches, stored.over,
       stored.snooze, stored.snooze != 0 ? Name(stored.snoozed_severity) : "", Name(stored.mark)});
  return id;
}

void Findings::SeenAgain(int64_t id, Sequence sequence) {
  database_.Execute("UPDATE findings SET batches = batches + 1, last_seen = ? WHERE id = ? AND last_seen < ?",
                    {sequence, id, sequence});
  database_.Execute("UPDATE findings SET is_over = 0 WHERE id = ?", {id});
}

void Findings::SetOver(const StoredFinding& stored) {
  const std::string key = stored.finding.Key();
  database_.Execute(
      "UPDATE findings SET is_over = 1 WHERE feed = ? AND substr(change, 1, 200) = substr(?, 1, 200) AND "
      "change = ? AND (id = ? OR snooze <> 0)",
      {stored.feed, key, key, stored.id});
}

std::optional<StoredFinding> Findings::Latest(const std::string& feed, const std::string& key) {
  // Only the key's start is indexed: it holds a field's name, and PostgreSQL limits an index entry's size.
  std::vector<StoredFinding> found = Select(
      "feed = ? AND substr(change, 1, 200) = substr(?, 1, 200) AND change = ? AND is_end = 0 ORDER BY id "
      "DESC LIMIT 1",
      {feed, key, key});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<StoredFinding> Findings::Of(const Incident& incident) {
  return Select("incident = ? AND episode = ? ORDER BY id", {incident.id, incident.episode});
}

std::vector<StoredFinding> Findings::Recent(const std::string& feed, int64_t limit, int64_t before) {
  if (feed.empty()) return Select("id < ? ORDER BY id DESC LIMIT ?", {before, limit});
  return Select("feed = ? AND id < ? ORDER BY id DESC LIMIT ?", {feed, before, limit});
}

std::vector<StoredFinding> Findings::Since(const std::string& feed, int64_t after) {
  return Select("id > ? AND ? IN (feed, '') ORDER BY id", {after, feed});
}

std::vector<StoredFinding> Findings::HoldingSensitiveValues(const std::string& feed) {
  return Select("feed = ? AND is_end = 0 AND finding LIKE ? ORDER BY id",
                {feed, "%\"holds_sensitive\":true%"});
}

void Findings::SetMark(int64_t id, Mark mark) {
  database_.Execute("UPDATE findings SET mark = ? WHERE id = ?", {Name(mark), id});
}

StoredFinding Findings::Get(const std::string& id) {
  std::vector<StoredFinding> found = Select("id = ?", {ParseInt(id).value_or(0)});
  if (found.empty())
    Fail(ErrorCode::kNotFound, "there is no finding '{}'; `weir findings` shows their ids", Shorten(id, 60));
  return std::move(found.front());
}

std::vector<StoredFinding> Findings::HiddenBy(const std::string& feed, int64_t snooze) {
  return Select("feed = ? AND snooze = ? ORDER BY id", {feed, snooze});
}

std::vector<StoredFinding> Findings::Alarms(const std::string& feed) {
  return Select("feed = ? AND is_end = 0 AND (incident <> 0 OR finding LIKE ?) ORDER BY id",
                {feed, R"(%"severity":"warning"%)"});
}

std::optional<StoredFinding> Findings::Lateness(const std::string& feed) {
  std::optional<StoredFinding> latest = Latest(feed, detect::Finding{.kind = detect::Kind::kStale}.Key());
  return latest && !latest->over ? latest : std::nullopt;
}

int64_t Findings::LastId() { return database_.QueryValue("SELECT max(id) FROM findings").integer(); }

std::vector<StoredFinding> Findings::OfKind(const std::string& feed, detect::Kind kind, Sequence from) {
  return Select("feed = ? AND kind = ? AND sequence >= ? AND is_end = 0 ORDER BY id",
                {feed, Name(kind), from});
}

std::vector<detect::Finding> Plain(const std::vector<StoredFinding>& stored) {
  std::vector<detect::Finding> findings;
  findings.reserve(stored.size());
  for (const StoredFinding& one : stored) findings.push_back(one.finding);
  return findings;
}

std::vector<FindingCount> Findings::Counts() {
  std::vector<FindingCount> counts;
  for (const store::Row& row :
       database_.Query("SELECT feed, kind, count(*) FROM findings WHERE is_end = 0 GROUP BY feed, kind"))
    counts.push_back({row[0].text(), row[1].text(), row[2].integer()});
  return counts;
}

}  // namespace weir::control
