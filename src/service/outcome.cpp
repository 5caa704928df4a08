#include "service/outcome.h"

#include "flow/inspection.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {

Json FindingsJson(const std::vector<detect::Finding>& findings) {
  Json listed = Json::Array();
  for (const detect::Finding& finding : findings) listed.Push(ToJson(finding));
  return listed;
}

void AddDeliveries(Json& result, const flow::Deliveries& deliveries) {
  Json delivered = result["delivered"].is_null() ? Json::Object() : result["delivered"];
  Json failures = Json::Array();
  for (const auto& [product, outcome] : deliveries) {
    if (outcome.batches > 0) delivered.Set(product, delivered[product].IntOr(0) + outcome.records);
    if (!outcome.failure) continue;
    failures.Push(Json::Object({{"product", product},
                                {"error", outcome.failure->what()},
                                {"local", outcome.failure->code() != ErrorCode::kUnavailable}}));
  }
  result.Set("delivered", std::move(delivered));
  result.Set("failures", std::move(failures));
}

void AdvanceInto(Json& result, Workspace& workspace) {
  flow::Engine& engine = workspace.engine();
  flow::InspectPending(engine);
  // Folders first, so that they never wait for a sink across the network.
  std::vector<std::string> products;
  std::vector<std::string> remote;
  for (const flow::ProductOptions& product : engine.options.products) {
    (product.sink && product.sink->ExclusivePlace().empty() ? remote : products).push_back(product.name);
  }
  if (!workspace.Part<Serving>().on) products.insert(products.end(), remote.begin(), remote.end());
  constexpr size_t kProductsAtOnce = 4;  // One writes while another waits for its sync.
  AddDeliveries(result, flow::DeliverTo(engine, products, {}, kProductsAtOnce));
}

control::Incident IncidentOf(const Call& call) {
  return call.workspace.ledger().incidents.Get(call.Text("id"));
}

}  // namespace weir::service
