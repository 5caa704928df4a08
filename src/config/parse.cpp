#include "config/parse.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "config/models.h"
#include "config/sharing.h"
#include "detect/checks/checks.h"
#include "detect/parse_options.h"
#include "net/endpoint.h"

namespace weir::config {
namespace {

// Names become folders, URLs and arguments.
std::string CheckedName(const Setting& entry) {
  const std::string& name = entry.key();
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; };
  const bool fine =
      !name.empty() && name.size() <= 100 && plain(name[0]) &&
      std::all_of(name.begin(), name.end(), [&](char c) { return plain(c) || c == '-' || c == '.'; });
  if (!fine)
    entry.Refuse(
        "a name has up to 100 letters, digits, '_', '-' and '.', and starts with neither of the last two");
  return name;
}

bool Observes(const Setting& scope, bool inherited) {
  return scope["mode"] ? scope["mode"].AsChoice({"enforce", "observe"}) == "observe" : inherited;
}

FeedOptions ParseFeed(const Setting& entry, bool observe) {
  FeedOptions feed{.name = CheckedName(entry),
                   .owner = entry["owner"] ? entry["owner"].AsString() : "",
                   .observe = Observes(entry, observe),
                   .read = record::ParseReadOptions(entry["read"]),
                   .detect = detect::ParseOptions(entry),
                   .setting = entry};
  if (const auto team = feed.detect.declared.Owners(); feed.owner.empty() && !team.empty())
    feed.owner = team.front();
  ParseTopicOptions(feed);
  const Setting hold_back = entry["hold_back"];
  hold_back.AllowKeys({"records", "time", "suspects"});
  if (hold_back["suspects"]) feed.detect.patience = AsDuration(hold_back["suspects"]);
  if (hold_back["records"]) feed.hold_back.records = hold_back["records"].AsInt();
  if (hold_back["time"]) feed.hold_back.time = AsDuration(hold_back["time"]);
  if (feed.hold_back.records < 0 || feed.hold_back.records > 100'000)
    hold_back["records"].Refuse("use 0 to 100000");
  return feed;
}

FeedOptions& FeedNamedBy(Options& options, const Setting& where, const std::string& name) {
  for (FeedOptions& feed : options.feeds) {
    if (feed.name == name) return feed;
  }
  where.Refuse(options.NoSuchFeed(name));
}

ProductOptions ParseProduct(const Setting& entry, Options& options, const SinkDescriber& describe_sink) {
  ProductOptions product{.name = CheckedName(entry),
                         .owner = entry["owner"] ? entry["owner"].AsString() : "",
                         .start_now = entry["start"] && entry["start"].AsChoice({"earliest", "now"}) == "now",
                         .severity = detect::SeverityOverrides::Parse(entry["severity"]),
                         .sink = entry["sink"] ? std::optional(describe_sink(entry["sink"])) : std::nullopt,
                         .setting = entry};
  for (const Setting& input : entry["inputs"].Entries()) {
    FeedOptions& feed = FeedNamedBy(options, input, input.key());
    const lineage::Use& use = product.inputs[feed.name] = lineage::ParseUse(input);
    for (const FieldPath& field : use.fields) {
      if (std::find(feed.detect.used.begin(), feed.detect.used.end(), field) == feed.detect.used.end()) {
        feed.detect.used.push_back(field);
      }
    }
  }
  if (product.name.ends_with(".fallback")) entry.Refuse("names that end in .fallback are kept for fallbacks");
  if (entry["mode"]) product.observe = Observes(entry, false);
  if (const Setting added = entry["added_fields"]) {
    const std::string choice = added.AsChoice({"pass", "drop", "hold"});
    using Added = ProductOptions::AddedFields;
    product.added_fields = choice == "pass" ? Added::kPass : (choice == "drop" ? Added::kDrop : Added::kHold);
    const auto takes_all = [&](const auto& input) { return product.TakesEveryField(input.first); };
    if (std::none_of(product.inputs.begin(), product.inputs.end(), takes_all)) {
      added.Refuse("this applies to inputs that take every field (\"*\"), and the product has none");
    }
  }
  return product;
}

// Two products in one folder would overwrite each other's files.
void CheckSinksDiffer(const Options& options) {
  std::map<std::pair<std::string, std::string>, std::string> writers;
  for (const ProductOptions& product : options.products) {
    if (!product.sink || product.sink->exclusive_place.empty()) continue;
    for (const auto& [feed, use] : product.inputs) {
      const auto [first, is_new] =
          writers.emplace(std::pair(product.sink->exclusive_place, feed), product.name);
      if (!is_new) {
        product.setting["sink"].Refuse(
            fmt::format("{} already delivers {} there; give each product its own", first->second, feed));
      }
    }
  }
}

ArchiveOptions ParseArchive(const Setting& archive) {
  ArchiveOptions options{net::ParseBucketLocation(archive, {"every"})};
  if (archive.is_map() && archive["every"]) options.every = net::ParseInterval(archive["every"]);
  return options;
}

}  // namespace

std::vector<std::string> TopKeys() {
  return {"state", "mode", "feeds", "products", "metrics", "s3", "gcs", "azure", "archive", "kafka"};
}

std::vector<std::string> FeedKeys() {
  std::vector<std::string> keys = detect::OptionKeys();
  keys.insert(keys.end(), {"owner", "mode", "read", "hold_back", "log"});
  return keys;
}

std::vector<std::string> ProductKeys() {
  return {"owner", "inputs", "sink", "mode", "start", "added_fields", "severity"};
}

Options ParseOptions(const Setting& root, const std::string& folder, const SinkDescriber& describe_sink) {
  Options options{
      .state = {AbsolutePath(root["state"] ? root["state"].AsPath() : JoinPath(folder, ".weir"))}};
  const bool observe = Observes(root, false);
  if (const Setting kafka = root["kafka"]) {
    kafka.AllowKeys(net::KafkaConnectionKeys());
    net::ParseKafkaConnection(kafka);
  }
  for (const Setting& entry : root["feeds"].Entries()) options.feeds.push_back(ParseFeed(entry, observe));
  for (const Setting& entry : root["products"].Entries())
    options.products.push_back(ParseProduct(entry, options, describe_sink));
  AddModels(root["lineage"], options);
  for (const ProductOptions& product : options.products) {
    if (product.inputs.empty() && !product.model)
      product.setting.Require("inputs").Refuse("name at least one feed, as in `orders: [amount]`");
  }
  for (const Setting& entry : root["metrics"].Entries()) {
    entry.AllowKeys({"feed", "sql"});
    FeedOptions& feed = FeedNamedBy(options, entry["feed"], entry.Require("feed").AsString());
    detect::CheckMetricSql(entry.Require("sql"));
    feed.detect.metrics.push_back({entry.key(), entry["sql"].AsString()});
  }
  if (root["archive"]) options.archive = ParseArchive(root["archive"]);
  CheckSinksDiffer(options);

  CheckSharedPlaces(options);
  return options;
}

}  // namespace weir::config
