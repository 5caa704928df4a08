#include "report/foresight.h"

#include <fmt/core.h>

#include "report/findings.h"

namespace weir::report {

Json SnoozesReport(const view::Deps& deps, const std::vector<control::Snooze>& snoozes, Time now) {
  constexpr size_t kHiddenShown = 100;
  Discretion discretion(deps.options, deps.tables);
  Json listed = Json::Array();
  for (const control::Snooze& snooze : snoozes) {
    std::vector<control::StoredFinding> hidden = deps.tables.findings.HiddenBy(snooze.feed, snooze.id);
    const size_t count = hidden.size();
    hidden.resize(std::min(count, kHiddenShown));
    listed.Push(Json::Object({{"id", std::to_string(snooze.id)},
                              {"feed", snooze.feed},
                              {"field", snooze.field ? Json(snooze.field->str()) : Json()},
                              {"reason", snooze.reason},
                              {"by", snooze.by},
                              {"since", FormatTime(snooze.since)},
                              {"until", FormatTime(snooze.until)},
                              {"ended", !snooze.InForce(now)},
                              {"hid", count},
                              {"findings", discretion.Report(hidden)}}));
  }
  return listed;
}

Json ExpectationReport(control::Tables& tables, const control::Expectation& expectation) {
  const bool awaits = expectation.state == control::Expectation::State::kAwaitingApproval;
  const bool approved = expectation.approved_at.has_value();
  return Json::Object(
      {{"id", std::to_string(expectation.id)},
       {"feed", expectation.feed},
       {"sha256", expectation.sha256},
       {"state", Name(expectation.state)},
       {"steps", tables.repairs.Load(expectation.sha256).DescribeSteps()},
       {"reason", expectation.reason},
       {"by", expectation.by},
       {"at", FormatTime(expectation.at)},
       {"approved_by", approved ? Json(expectation.approved_by) : Json()},
       {"budget", approved ? Json(expectation.budget) : Json()},
       {"incident", expectation.incident ? Json(std::to_string(expectation.incident.value)) : Json()},
       {"next", awaits ? Json(fmt::format("weir expectation approve {} --sha256 {} --budget N",
                                          expectation.id, expectation.sha256))
                       : Json()}});
}

Json PendingExpectations(const view::Deps& deps) {
  Json listed = Json::Array();
  for (const control::Expectation& expectation : deps.tables.expectations.Of("")) {
    if (expectation.pending()) listed.Push(ExpectationReport(deps.tables, expectation));
  }
  return listed;
}

}  // namespace weir::report
