// What Weir keeps in step outside itself: gates on other consumers, and incidents in the catalog.

#include "base/error.h"
#include "base/text.h"
#include "outbound/catalog/write_back.h"
#include "outbound/gates/outside_gates.h"
#include "outbound/gates/switch.h"
#include "service/connections/doctor.h"
#include "service/operation.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

Json ShowOutside(const Call& call) {
  return Json::Object({{"sources", call.workspace.lineage().Sources()},
                       {"gates", call.workspace.outside_gates().Status()},
                       {"write_back", call.workspace.write_back().Status()}});
}

Json ReconcileOutside(const Call& call) {
  Json result = Run(call.workspace, "lineage.refresh", Json::Object(), call.caller);
  call.workspace.outside_gates().Reconcile(true);
  call.workspace.write_back().Reconcile(true);
  const Json state = ShowOutside(call);
  for (const auto& [key, value] : state.members()) result.Set(key, value);
  return result;
}

// Reads the source without keeping anything, and looks for the bindings that it should know.
std::string ProbeLineageSource(const lineage::GraphSource& source, const lineage::Options& options,
                               Time now) {
  const lineage::Graph graph = source.read(now, nullptr);
  for (const lineage::Bindings* bindings : {&options.feeds, &options.products}) {
    for (const auto& [name, assets] : *bindings) {
      for (const std::string& asset : assets) {
        // Posted events may know an OpenLineage asset that the files do not.
        if (source.name == "openlineage" || lineage::SourceOfAsset(asset) != source.name ||
            graph.assets.contains(asset))
          continue;
        Fail(ErrorCode::kNotFound, "it does not know {}, to which {} is bound", asset, name);
      }
    }
  }
  return fmt::format("read {} and {}", Count(std::ssize(graph.assets), "asset"),
                     Count(std::ssize(graph.links), "link"));
}

std::vector<Probe> ListOutsideProbes(Workspace& workspace) {
  std::vector<Probe> probes;
  const lineage::Options& options = workspace.lineage().options();
  for (const lineage::GraphSource& source : lineage::SourcesOf(options)) {
    probes.push_back({"lineage from " + source.name, [source, &options, now = workspace.clock().Now()] {
                        return ProbeLineageSource(source, options, now);
                      }});
  }
  if (options.datahub && options.datahub->write_back == lineage::DataHubOptions::WriteBack::kAuto) {
    probes.push_back({"write-back to datahub", [&options]() -> std::string {
                        const bool none =
                            outbound::ProbeIncidentApi(*options.datahub) == outbound::IncidentApi::kNone;
                        return fmt::format("{}; whether the token may write was not tried",
                                           none ? "the server has no incidents, so compatibility mode applies"
                                                : "the server answers");
                      }});
  }
  for (const auto& [product, gates] : OutsideGatesOf(workspace.config())) {
    for (const outbound::OutsideGateOptions& gate : gates) {
      probes.push_back({fmt::format("{} of {}", gate.Id(), product), [gate] {
                          return "it is " + outbound::ObserveConsumer(gate).state + "; pausing was not tried";
                        }});
    }
  }
  return probes;
}

const ProbeRegistration kOutsideProbes(ListOutsideProbes);

const KeyRegistration kOutsideGatesKey(KeyRegistration::Level::kProduct, "gates",
                                       [](const Setting& gates, const Config& config) {
                                         outbound::ParseOutsideGates(gates, config.folder, false);
                                       });

const OperationRegistration kOutsideOperations{
    {.name = "outside",
     .summary = "Lineage snapshots, outside gates and the catalog's incidents, as last seen",
     .role = Role::kRead,
     .route = "GET /v1/outside",
     .run = ShowOutside},
    {.name = "reconcile",
     .summary = "Read lineage, drive outside gates and write to the catalog now",
     .role = Role::kOperate,
     .route = "POST /v1/reconcile",
     .run = ReconcileOutside},
};

const TaskRegistration kOutsideGatesTask({
    .name = "outside gates",
    .pause = Duration(250),
    .run = [](const TaskRun& run) { run.workspace.outside_gates().Reconcile(false); },
});

const TaskRegistration kWriteBackTask({
    .name = "write-back",
    .run = [](const TaskRun& run) { run.workspace.write_back().Reconcile(false); },
});

}  // namespace
}  // namespace weir::service
