#include "control/expectations.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace weir::control {
namespace {

constexpr auto kExpectationStates =
    std::to_array<std::string_view>({"awaiting_approval", "approved", "applied", "withdrawn"});

}  // namespace

std::string_view Name(Expectation::State state) { return kExpectationStates.at(static_cast<size_t>(state)); }

void Expectations::Save(Expectation& expectation) {
  if (expectation.id == 0)
    expectation.id = database_.QueryValue("SELECT max(id) FROM expectations").integer() + 1;
  database_.Execute(
      "INSERT INTO expectations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
      "state = excluded.state, approved_by = excluded.approved_by, approved_at = excluded.approved_at, "
      "budget = excluded.budget, incident = excluded.incident",
      {expectation.id, expectation.feed, expectation.sha256, expectation.reason, expectation.by,
       expectation.at, Name(expectation.state), expectation.approved_by,
       expectation.approved_at ? store::Value(*expectation.approved_at) : store::Value(), expectation.budget,
       expectation.incident});
}

std::vector<Expectation> Expectations::Select(std::string_view condition, store::Parameters parameters) {
  const std::string sql = fmt::format(
      "SELECT id, feed, sha256, reason, actor, at, state, approved_by, approved_at, budget, incident "
      "FROM expectations WHERE {} ORDER BY id",
      condition);
  std::vector<Expectation> all;
  for (const store::Row& row : database_.Query(sql, parameters)) {
    const auto state = std::ranges::find(kExpectationStates, row[6].text()) - kExpectationStates.begin();
    all.push_back({.id = row[0].integer(),
                   .feed = row[1].text(),
                   .sha256 = row[2].text(),
                   .reason = row[3].text(),
                   .by = row[4].text(),
                   .at = row[5].time(),
                   .state = static_cast<Expectation::State>(state),
                   .approved_by = row[7].text(),
                   .approved_at = row[8].TimeIfAny(),
                   .budget = row[9].integer(),
                   .incident = {row[10].integer()}});
  }
  return all;
}

Expectation Expectations::Get(const std::string& id) {
  std::vector<Expectation> found = Select("id = ?", {ParseInt(id).value_or(0)});
  if (found.empty())
    Fail(ErrorCode::kNotFound, "there is no expectation '{}'; `weir expectation list` shows them",
         Shorten(id, 60));
  return std::move(found.front());
}

std::vector<Expectation> Expectations::Of(const std::string& feed) {
  return Select("? IN (feed, '')", {feed});
}

std::vector<Expectation> Expectations::Approved(const std::string& feed) {
  return Select("? IN (feed, '') AND state = 'approved'", {feed});
}

std::vector<Expectation> Expectations::YetToTry(const Incident& incident) {
  return Select(
      "feed = ? AND state = 'approved' AND id NOT IN (SELECT expectation FROM expectation_tries "
      "WHERE expectation_tries.incident = ? AND episode = ?)",
      {incident.feed, incident.id, incident.episode});
}

void Expectations::NoteTried(const Expectation& expectation, const Incident& incident) {
  database_.Execute("INSERT INTO expectation_tries VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    {expectation.id, incident.id, incident.episode});
}

void Expectations::ForgetTries(const Expectation& expectation) {
  database_.Execute("DELETE FROM expectation_tries WHERE expectation = ?", {expectation.id});
}

}  // namespace weir::control
