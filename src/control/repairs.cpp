#include "control/repairs.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/json_members.h"

namespace weir::control {
namespace {

std::vector<repair::Evidence> EvidenceFromJson(const Json& json) {
  std::vector<repair::Evidence> evidence;
  MembersFromJson(json, evidence);
  return evidence;
}

}  // namespace

void Repairs::Store(const repair::Repair& repair) {
  repair::Programs files = repair.programs();
  files[repair.sha256()] = repair.text();
  for (const auto& [sha256, bytes] : files) {
    database_.Execute("INSERT INTO files (sha256, bytes) VALUES (?, ?) ON CONFLICT DO NOTHING",
                      {sha256, store::Blob{bytes}});
  }
}

std::string Repairs::FileBytes(const std::string& sha256) {
  const std::vector<store::Row> found =
      database_.Query("SELECT bytes, coalesce(kept_sha256, sha256) FROM files WHERE sha256 = ?", {sha256});
  if (found.empty() || Sha256Hex(found[0][0].text()) != found[0][1].text()) {
    Fail(ErrorCode::kCorrupt,
         "the stored copy of {} is missing or altered; restore the state folder from a backup", sha256);
  }
  return found[0][0].text();
}

repair::Repair Repairs::Load(const std::string& sha256) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = parsed_.find(sha256); found != parsed_.end()) return found->second;
  }
  repair::Repair repair = repair::Repair::Parse(
      FileBytes(sha256), "repair " + sha256.substr(0, 12),
      [&](const std::string&, const std::string& program) { return FileBytes(program); });
  const std::scoped_lock lock(mutex_);
  return parsed_.emplace(sha256, std::move(repair)).first->second;
}

bool Repairs::IsFrom(const repair::Repair& repair, const ApprovedRepair& approved) {
  return repair.approved_sha256() == Load(approved.sha256).sha256();
}

std::vector<std::string> Repairs::StoredFor(const std::string& feed) {
  std::vector<std::string> digests;
  for (const store::Row& row : database_.Query(
           "SELECT sha256 FROM files WHERE sha256 IN (SELECT sha256 FROM trials WHERE incident IN (SELECT id "
           "FROM incidents WHERE feed = ?) UNION SELECT sha256 FROM repairs WHERE feed = ? "
           "UNION SELECT sha256 FROM expectations WHERE feed = ?) ORDER BY sha256",
           {feed, feed, feed}))
    digests.push_back(row[0].text());
  return digests;
}

void Repairs::Replace(const std::string& sha256, const std::string& text) {
  database_.Execute("UPDATE files SET bytes = ?, kept_sha256 = ? WHERE sha256 = ?",
                    {store::Blob{text}, Sha256Hex(text), sha256});
}

void Repairs::Add(ApprovedRepair approved) {
  approved.id = database_.QueryValue("SELECT coalesce(max(id), 0) + 1 FROM repairs").integer();
  database_.Execute(
      "INSERT INTO repairs (id, feed, sha256, incident, covers_from, rolled_back, approved_by, approved_at, "
      "usual_schema, proved_through, evidence) VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?)",
      {approved.id, approved.feed, approved.sha256, approved.incident, approved.from, approved.approved_by,
       approved.approved_at, approved.usual_schema.Dump(), approved.proved_through,
       MembersToJson(approved.evidence).Dump()});
  Save(approved);
}

void Repairs::Save(const ApprovedRepair& approved) {
  const Idleness idle = approved.idle.value_or(Idleness());
  database_.Execute(
      "UPDATE repairs SET covers_through = ?, rolled_back = ?, ended_because = ?, told_idle = ?, idle_since "
      "= ?, "
      "idle_at = ?, idle_batches = ?, idle_records = ? WHERE id = ?",
      {approved.through ? store::Value(*approved.through) : store::Value(), approved.rolled_back,
       approved.ended_because, approved.told_idle, approved.idle ? store::Value(idle.since) : store::Value(),
       idle.at, idle.batches, idle.records, approved.id});
}

std::vector<ApprovedRepair> Repairs::Of(const std::string& feed) {
  std::vector<ApprovedRepair> repairs;
  for (const store::Row& row : database_.Query(
           "SELECT id, feed, sha256, incident, covers_from, covers_through, rolled_back, "
           "approved_by, approved_at, usual_schema, proved_through, evidence, ended_because, told_idle, "
           "idle_since, idle_at, idle_batches, idle_records FROM repairs WHERE ? IN (feed, '') ORDER BY id",
           {feed})) {
    repairs.push_back({.id = row[0].integer(),
                       .feed = row[1].text(),
                       .sha256 = row[2].text(),
                       .incident = {row[3].integer()},
                       .from = {row[4].integer()},
                       .through = row[5].is_null() ? std::nullopt : std::optional(Sequence{row[5].integer()}),
                       .rolled_back = row[6].integer() != 0,
                       .approved_by = row[7].text(),
                       .approved_at = row[8].time(),
                       .usual_schema = row[9].json(),
                       .proved_through = {row[10].integer()},
                       .evidence = EvidenceFromJson(row[11].json()),
                       .ended_because = row[12].text(),
                       .told_idle = row[13].integer() != 0});
    if (!row[14].is_null())
      repairs.back().idle = {row[14].text(), row[15].time(), row[16].integer(), row[17].integer()};
  }
  return repairs;
}

}  // namespace weir::control
