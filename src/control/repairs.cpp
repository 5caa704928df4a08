#include "control/repairs.h"

#include "base/error.h"
#include "base/hash.h"

namespace weir::control {

void Repairs::Store(const repair::Repair& repair) {
  repair::Programs files = repair.programs();
  files[repair.sha256()] = repair.text();
  for (const auto& [sha256, bytes] : files) {
    database_.Execute("INSERT INTO files VALUES (?, ?) ON CONFLICT DO NOTHING", {sha256, store::Blob{bytes}});
  }
}

std::string Repairs::FileBytes(const std::string& sha256) {
  std::string bytes = database_.QueryValue("SELECT bytes FROM files WHERE sha256 = ?", {sha256}).text();
  if (Sha256Hex(bytes) != sha256) {
    Fail(ErrorCode::kCorrupt,
         "the stored copy of {} is missing or altered; restore the state folder from a backup", sha256);
  }
  return bytes;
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
  parsed_.emplace(sha256, repair);
  return repair;
}

void Repairs::Add(const ApprovedRepair& approved) {
  database_.Execute(
      "INSERT INTO repairs SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, NULL, 0, ?, ?, ? FROM repairs",
      {approved.feed, approved.sha256, approved.incident, approved.from, approved.approved_by,
       approved.approved_at, approved.usual_schema.Dump()});
}

void Repairs::Save(const ApprovedRepair& approved) {
  database_.Execute("UPDATE repairs SET covers_through = ?, rolled_back = ? WHERE id = ?",
                    {approved.through ? store::Value(*approved.through) : store::Value(),
                     approved.rolled_back, approved.id});
}

std::vector<ApprovedRepair> Repairs::Of(const std::string& feed) {
  std::vector<ApprovedRepair> repairs;
  for (const store::Row& row :
       database_.Query("SELECT id, feed, sha256, incident, covers_from, covers_through, rolled_back, "
                       "approved_by, approved_at, usual_schema "
                       "FROM repairs WHERE ? IN (feed, '') ORDER BY id",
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
                       .usual_schema = row[9].json()});
  }
  return repairs;
}

}  // namespace weir::control
