#include "recover/retirement.h"

#include <algorithm>

#include "base/error.h"
#include "detect/checks/checks.h"
#include "expr/place.h"
#include "inspect/baselines.h"
#include "repair/readers/need.h"
#include "repair/readers/new_names.h"
#include "view/product_chains.h"

namespace weir::recover {
namespace {

// Whether the latest batch has records of a producer that still sends the old name alone.
bool OldNameStillComes(control::Tables& tables, view::Views& views, const std::string& feed,
                       const repair::NewName& taken) {
  try {
    for (const control::Batch& batch : tables.batches.Latest(feed, 1)) {
      if (!batch.readable()) continue;
      const std::unique_ptr<repair::Rows> rows = views.Rows(batch, {});
      for (repair::Row row; rows->Next(row);) {
        if (!expr::ValuesAt(row.value, taken.moved_to.value()).empty() &&
            expr::ValuesAt(row.value, taken.name).empty())
          return true;
      }
    }
    return false;
  } catch (const Error&) {
    return true;  // It may.
  }
}

std::vector<std::string> SettingsThatNeed(const detect::Options& options, const repair::Link& link) {
  std::vector<std::string> settings;
  const auto add = [&](const std::string& setting) {
    if (std::ranges::count(settings, setting) == 0) settings.push_back(setting);
  };
  for (const repair::NewName& taken : repair::NewNamesOf(link)) {
    for (const FieldPath& field : taken.stands_for) {
      const Json sql = detect::SqlUsersOf(options, field);
      for (const std::string& rule : sql["rules"].AsStrings()) add("rule " + rule);
      for (const std::string& metric : sql["metrics"].AsStrings()) add("metric " + metric);
      if (options.time && options.time->Overlaps(field)) add("`time`");
      if (OverlapsAny(options.segment_by, field)) add("`segment_by`");
      if (OverlapsAny(options.sensitive, field) && !OverlapsAny(options.sensitive, taken.name))
        add("`sensitive`");
    }
  }
  return settings;
}

}  // namespace

RepairUsers WhoNeeds(const view::Deps& deps, const control::ApprovedRepair& approved) {
  const config::FeedOptions* feed = deps.options.FindFeed(approved.feed);
  if (feed == nullptr || approved.status() != "active") return {};
  std::vector<repair::Link> links;
  size_t index = 0;
  for (const control::ApprovedRepair& one : deps.tables.repairs.Of(approved.feed)) {
    if (one.id == approved.id) index = links.size();
    if (one.status() == "active")
      links.push_back({deps.tables.repairs.Load(one.sha256), deps.views.changes.Of(one)});
  }
  if (links.empty()) return {};

  std::map<FieldPath, bool> old_name_comes;
  RepairUsers users{.settings = SettingsThatNeed(feed->detect, links[index])};
  for (const config::ProductOptions* product : deps.options.Readers(approved.feed)) {
    const repair::Reader reader = view::ReaderOf(deps, *product, approved.feed);
    const auto is_renamed_for_it = [&](const repair::NewName& taken) {
      if (!taken.IsPlainRename() || !taken.IsTakenBy(reader)) return false;
      if (!old_name_comes.contains(taken.name))
        old_name_comes[taken.name] = OldNameStillComes(deps.tables, deps.views, approved.feed, taken);
      return old_name_comes[taken.name];
    };
    if (repair::Needs(reader, links, index) ||
        std::ranges::any_of(repair::NewNamesOf(links[index]), is_renamed_for_it))
      users.products.push_back(product->name);
  }
  return users;
}

std::optional<detect::Baseline> BaselineWithout(const view::Deps& deps,
                                                const control::ApprovedRepair& approved, Sequence through,
                                                const detect::Scope& scope) {
  const std::vector<control::Batch> last = deps.tables.batches.Latest(approved.feed, 1, {through.value + 1});
  if (last.empty() || !last.front().readable() || deps.options.FindFeed(approved.feed) == nullptr ||
      !WhoNeeds(deps, approved).empty()) {
    return {};
  }
  // What an open incident has in doubt is for that incident to settle.
  for (const control::Incident& incident : deps.tables.incidents.Open(approved.feed)) {
    const repair::Change open = deps.views.changes.Of(incident);
    const auto in_scope = [&](const FieldPath& field) { return OverlapsAny(scope.fields, field); };
    if (open.whole_batch || std::ranges::any_of(open.fields, in_scope)) return {};
  }
  view::Chain others = deps.views.ChainFor(last.front());
  std::erase_if(others, [&](const repair::Repair& one) { return deps.tables.repairs.IsFrom(one, approved); });
  const view::View view = deps.views.Get(last.front(), others);
  detect::Baseline baseline = inspect::LoadBaseline(deps.options, deps.tables, approved.feed);
  std::vector<detect::Finding> findings =
      baseline
          .Reinspect(view::RefOf(last.front(), view), baseline.Measure(*view.Read()),
                     {.fields = scope.fields})
          .findings;
  std::erase_if(findings, [](const detect::Finding& finding) { return finding.ended; });
  if (findings.empty()) return {};
  baseline.Accept(findings);
  return baseline;
}

}  // namespace weir::recover
