#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "contain/apply.h"
#include "deliver/loading.h"
#include "lineage/dbt/files.h"
#include "report/models.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

// dbt's next command overwrites the results of its last, so this looks at them before each.
void NoteRebuildsDone(Workspace& workspace) {
  const std::optional<lineage::dbt::Options>& dbt = workspace.lineage().options().dbt;
  if (!dbt || workspace.options().models.empty()) return;
  for (const report::DueRebuild& due : report::DueRebuilds(workspace.for_view())) {
    if (!due.ready || !due.model->node.refreshes) continue;
    const std::set<std::string> built = lineage::dbt::FullyRefreshed(*dbt, due.rebuild.since);
    const auto is_done = [&](const lineage::dbt::Node* node) {
      return node->is_live() || built.contains(node->id);
    };
    if (!std::ranges::all_of(due.nodes, is_done)) continue;
    workspace.locks().Decide([&] {
      workspace.tables().corrections.RemoveRebuild(due.rebuild.incident, due.rebuild.product);
      workspace.tables().Record({.feed = due.rebuild.feed,
                                 .incident = due.rebuild.incident,
                                 .type = control::EventType::kRebuilt,
                                 .message = fmt::format("dbt has rebuilt {}", due.rebuild.product)});
    });
  }
}

// Brings lineage, holds and the loaded rows up to date. Gives what was delivered.
Json CatchUp(Workspace& workspace) {
  if (workspace.options().models.empty()) {
    Fail(ErrorCode::kInvalid,
         "no dbt model is a product; set `models: all` under lineage.dbt in {}, or run `weir init --dbt "
         "FOLDER`",
         workspace.config().path);
  }
  workspace.lineage().Refresh(false);
  contain::ApplyToOpen(workspace.for_contain(), incident::ReviewHolds());
  Json result = Json::Object();
  AdvanceInto(result, workspace);
  NoteRebuildsDone(workspace);
  return result;
}

// A test of a withheld column would fail, and `dbt build` would then skip the models below it. A model that
// is newer than the configuration, or than the manifest, has no gate.
std::set<std::string> OthersToExclude(Workspace& workspace) {
  const lineage::Options& options = workspace.lineage().options();
  std::set<std::string> gated;
  for (const auto& [product, assets] : options.products) gated.insert(assets.begin(), assets.end());
  const Json sources = workspace.lineage().Sources();
  const bool doubted = std::ranges::any_of(sources.items(), [](const Json& source) {
    return source["source"].text() == "dbt" && !source["problem"].is_null();
  });
  std::set<std::string> selectors;
  const auto add = [&](const control::StoredFinding& stored, bool holds) {
    for (const FieldPath& field : stored.finding.field ? stored.finding.Fields() : std::vector{FieldPath()}) {
      for (const std::string& asset : workspace.lineage().Reached(stored.feed, field)) {
        const bool is_model = asset.starts_with("dbt:model.") || asset.starts_with("dbt:snapshot.");
        if (is_model ? !gated.contains(asset)
                     : holds && stored.finding.field && asset.starts_with("dbt:test."))
          selectors.insert(Split(asset, '.').at(2));
      }
    }
    for (const std::string& asset : options.feeds.at(stored.feed)) {
      if (holds && doubted && asset.starts_with("dbt:source."))
        selectors.insert("source:" + asset.substr(11) + "+");
    }
  };
  control::Tables& tables = workspace.tables();
  for (const auto& [feed, assets] : options.feeds) {
    if (workspace.options().Feed(feed).observe) continue;
    for (const control::StoredFinding& stored : deliver::FindingsThatHoldModels(workspace.for_view(), feed))
      add(stored, true);
    for (const control::Incident& incident : tables.incidents.Open(feed)) {
      for (const control::StoredFinding& stored : tables.findings.Of(incident)) add(stored, false);
    }
  }
  for (const control::Rebuild& rebuild : tables.corrections.Rebuilds()) {
    if (!options.models.contains(rebuild.product) || !options.feeds.contains(rebuild.feed)) continue;
    for (const control::StoredFinding& stored : tables.findings.Of(tables.incidents.Get(rebuild.incident)))
      add(stored, true);
  }
  return selectors;
}

Json Exclude(const Call& call) {
  Workspace& workspace = call.workspace;
  Json result = CatchUp(workspace);
  result.Set("models", report::ModelsToExclude(workspace.for_view(), workspace.clock().Now()));
  const std::set<std::string> others = OthersToExclude(workspace);
  result.Set("others", std::vector(others.begin(), others.end()));
  return result;
}

Json Rebuild(const Call& call) {
  Json result = CatchUp(call.workspace);
  Json rebuilds = report::RebuildReport(call.workspace.for_view());
  for (Json::Member& member : rebuilds.members()) result.Set(member.key, std::move(member.value));
  return result;
}

const OperationRegistration kDbtOperations{
    {.name = "dbt.exclude",
     .summary = "The dbt models that must not run",
     .role = Role::kRead,
     .route = "POST /v1/dbt/exclude",
     .run = Exclude},
    {.name = "dbt.rebuild",
     .summary = "The dbt models that an incident has left in need of a rebuild",
     .role = Role::kRead,
     .route = "POST /v1/dbt/rebuild",
     .run = Rebuild},
};

const TaskRegistration kRebuildsTask({.name = "rebuilds",
                                      .phase = Task::Phase::kPrepare,
                                      .pause = std::chrono::seconds(2),
                                      .run = [](const TaskRun& run) { NoteRebuildsDone(run.workspace); }});

}  // namespace
}  // namespace weir::service
