#include "service/outcome.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "inspect/inspection.h"
#include "recover/expectations.h"
#include "recover/verify.h"
#include "service/task.h"
#include "service/workspace.h"
#include "view/new_names.h"

namespace weir::service {

Json FindingsJson(const std::vector<detect::Finding>& findings) {
  Json listed = Json::Array();
  for (const detect::Finding& finding : findings) listed.Push(ToJson(finding));
  return listed;
}

void AddDeliveries(Json& result, const deliver::Deliveries& deliveries) {
  Json delivered = result["delivered"].is_null() ? Json::Object() : result["delivered"];
  Json failures = result["failures"].items();
  std::erase_if(failures.items(), [&](const Json& earlier) {
    return std::ranges::any_of(deliveries,
                               [&](const auto& tried) { return tried.first == earlier["product"].text(); });
  });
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
  for (const control::Expectation& met : recover::MeetExpectations(workspace.for_inspect(), feed)) {
    inspect::InspectFeed(workspace.for_inspect(), met.feed);  // What landed meanwhile is judged again.
  }
  constexpr size_t kProductsAtOnce = 4;  // One writes while another waits for its sync.
  AddDeliveries(result, deliver::DeliverEach(workspace.for_deliver(), products, kProductsAtOnce));
  recover::VerifyReplays(workspace.for_contain());
}

Json DoubtAboutField(const view::Deps& deps, const std::string& feed, const FieldPath& field) {
  if (OverlapsAny(view::NamesGivenAt(deps.tables, deps.views, feed, control::kEndOfLog), field))
    return nullptr;
  const Json baseline = inspect::LoadBaseline(deps.options, deps.tables, feed).Describe();
  std::vector<std::string> names;
  for (const Json& known : baseline["fields"].items()) {
    if (field.Covers(FieldPath::Parse(names.emplace_back(known["path"].text())))) return nullptr;
  }
  if (names.empty()) return nullptr;
  return fmt::format("The baseline of {} has no field {}{}", feed, field.str(),
                     DidYouMean(field.str(), names, ""));
}

repair::Repair RepairOf(const Call& call) {
  const auto load_program = [&](const std::string& file, const std::string&) {
    if (!call.caller.may_run_programs) {
      Fail(ErrorCode::kRefused,
           "this repair has a program step, which this caller may not run. A person can test it with `weir "
           "repair test`");
    }
    const Json* encoded = call.arguments["programs"].Find(file);
    if (encoded == nullptr) Fail(ErrorCode::kInvalid, "the program {} was not sent with the repair", file);
    return FromBase64(encoded->AsString());
  };
  return repair::Repair::Parse(call.Text("text"), call.Text("name").empty() ? "repair" : call.Text("name"),
                               load_program);
}

const std::string& FeedIfAny(const Call& call) {
  return call.Text("feed").empty() ? call.Text("feed")
                                   : call.workspace.options().Feed(call.Text("feed")).name;
}

control::Incident IncidentOf(const Call& call) {
  return call.workspace.tables().incidents.Get(call.Text("id"));
}

}  // namespace weir::service
