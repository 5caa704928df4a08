#include "base/error.h"
#include "service/operation.h"
#include "service/schemas/known_feed.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

Json ShowFeedContract(const Call& call) {
  const config::FeedOptions& feed = call.workspace.options().Feed(call.Text("feed"));
  if (!feed.detect.declared.contract) {
    Fail(ErrorCode::kNotFound, "{0} has no `contract:`; `weir contract export {0}` drafts one", feed.name);
  }
  return Json::Object({{"objects", Json::Array({ToJson(*feed.detect.declared.contract)})}});
}

// One feed, or what a product needs of one or of all its inputs.
std::vector<schema::KnownFeed> FeedsToExport(const view::Deps& deps, const std::string& name,
                                             const config::ProductOptions* product) {
  if (product != nullptr && !name.empty() && !product->Reads(deps.options.Feed(name).name)) {
    Fail(ErrorCode::kInvalid, "{} does not read {}", product->name, name);
  }
  std::vector<schema::KnownFeed> feeds;
  for (const config::FeedOptions& feed : deps.options.feeds) {
    if (name.empty() ? !product->Reads(feed.name) : feed.name != name) continue;
    schema::KnownFeed known =
        KnownFeedOf(feed, inspect::LoadBaseline(deps.options, deps.tables, feed.name).Describe());
    if (product != nullptr) NarrowToProduct(*product, deps.lineage, known);
    if (known.fields.empty()) {
      Fail(ErrorCode::kNotFound, "nothing is known of {0} yet; run `weir learn {0} PATH...` first",
           feed.name);
    }
    feeds.push_back(std::move(known));
  }
  return feeds;
}

Json ExportContract(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::string& feed = call.Text("feed");
  const config::ProductOptions* product =
      call.Text("product").empty() ? nullptr : &workspace.options().Product(call.Text("product"));
  if (product == nullptr && feed.empty())
    Fail(ErrorCode::kInvalid, "name a feed, or a product with --product");
  const schema::ContractHeading heading =
      product != nullptr ? schema::ContractHeading{product->name + "-needs",
                                                   fmt::format("What {} needs of its inputs.", product->name),
                                                   product->owner}
                         : schema::ContractHeading{feed, fmt::format("What {} is known to look like.", feed),
                                                   workspace.options().Feed(feed).owner};
  const std::vector<schema::KnownFeed> feeds = FeedsToExport(workspace.for_view(), feed, product);

  if (call.Text("as").empty() || call.Text("as") == "odcs") {
    const Json contract = WriteOdcs(heading, feeds);
    return Json::Object({{"document", contract}, {"text", schema::ToYaml(contract)}});
  }
  if (call.Text("as") != "json-schema")
    Fail(ErrorCode::kInvalid, "`as` is odcs or json-schema, not \"{}\"", call.Text("as"));
  if (feeds.size() != 1)
    Fail(ErrorCode::kInvalid, "a JSON Schema describes one feed; name one of the inputs of {}",
         call.Text("product"));
  const Json schema = WriteJsonSchema(feeds[0]);
  return Json::Object({{"document", schema}, {"text", schema.Pretty() + "\n"}});
}

const OperationRegistration kContractOperations{
    {.name = "contract.show",
     .summary = "What Weir enforces of a feed's declared contract, and what it does not",
     .role = Role::kRead,
     .route = "GET /v1/feeds/{feed}/contract",
     .parameters = {{"feed", "The feed", Parameter::Type::kText, true}},
     .run = ShowFeedContract},
    {.name = "contract.export",
     .summary = "A feed's baseline, or a product's needs, as a data contract or a JSON Schema",
     .role = Role::kRead,
     .route = "GET /v1/contracts/export",
     .parameters = {{"feed", "The feed"},
                    {"product", "Only what this product uses"},
                    {"as", "odcs (the default) or json-schema"}},
     .run = ExportContract},
};

}  // namespace
}  // namespace weir::service
