#include "service/outcome.h"

#include <set>

#include "inspect/inspection.h"
#include "recover/verify.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {

Json FindingsJson(const std::vector<detect::Finding>& findings) {
  Json listed = Json::Array();
  for (const detect::Finding& finding : findings) listed.Push(ToJson(finding));
  return listed;
}

void AddDeliveries(Json& result, const deliver::Deliveries& deliveries) {
  Json delivered = result["delivered"].is_null() ? Json::Object() : result["delivered"];
  Json failures = Json::Array();
  for (const auto& [product, outcome] : deliveries) {
    if (outcome.batches > 0) delivered.Set(product, delivered[product].IntOr(0) + outcome.records);
    for (const std::string& sentence : outcome.set_aside) {
      if (result["set_aside"].is_null()) result.Set("set_aside", Json::Array());
      result.Find("set_aside")->Push(sentence);
    }
    if (!outcome.failure) continue;
    failures.Push(Json::Object({{"product", product},
                                {"error", outcome.failure->what()},
                                {"local", outcome.failure->code() != ErrorCode::kUnavailable}}));
  }
  result.Set("delivered", std::move(delivered));
  result.Set("failures", std::move(failures));
}

void AdvanceInto(Json& result, Workspace& workspace, const std::string& feed) {
  const bool only_readers = workspace.serving() && !feed.empty();
  std::set<std::string> inputs;
  if (workspace.options().FindFeed(feed) != nullptr) inputs.insert(feed);
  // Folders first, so that they never wait for a sink across the network.
  std::vector<std::string> products;
  std::vector<std::string> remote;
  for (const config::ProductOptions& product : workspace.options().products) {
    if (only_readers && !product.Reads(feed)) continue;
    for (const auto& [input, use] : product.inputs) inputs.insert(input);
    (product.sink && product.sink->exclusive_place.empty() ? remote : products).push_back(product.name);
  }
  if (!workspace.serving()) products.insert(products.end(), remote.begin(), remote.end());

  if (only_readers) {
    inspect::InspectFeeds(workspace.for_inspect(), {inputs.begin(), inputs.end()});
  } else {
    inspect::InspectPending(workspace.for_inspect());
  }
  constexpr size_t kProductsAtOnce = 4;  // One writes while another waits for its sync.
  AddDeliveries(result, deliver::DeliverEach(workspace.for_deliver(), products, kProductsAtOnce));
  recover::VerifyReplays(workspace.for_contain());
}

control::Incident IncidentOf(const Call& call) {
  return call.workspace.tables().incidents.Get(call.Text("id"));
}

}  // namespace weir::service
