#include "config/watch_options.h"

#include <fnmatch.h>

#include <algorithm>

#include "net/endpoint.h"

namespace weir::config {

bool WatchOptions::Ignores(const std::string& group) const {
  return std::ranges::any_of(ignore_groups, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), group.c_str(), 0) == 0;
  });
}

WatchOptions ParseWatchOptions(const Setting& watch) {
  watch.AllowKeys({"every", "groups", "ignore_groups", "retention_left"});
  WatchOptions options{.ignore_groups = watch["ignore_groups"].AsStrings()};
  if (watch["every"]) options.every = net::ParseInterval(watch["every"]);
  if (watch["groups"]) options.groups = watch["groups"].AsBool();
  if (watch["retention_left"]) options.retention_left = watch["retention_left"].AsFraction();
  if (options.retention_left <= 0 || options.retention_left >= 1)
    watch["retention_left"].Refuse("use more than 0% and less than 100%");
  return options;
}

std::vector<std::string> NamedGroups(const ProductOptions& product) {
  return product.setting["consumer_group"].AsStrings();
}

bool DeclaresGroup(const ProductOptions& product, const std::string& group) {
  const auto is_its_connector = [&](const Setting& gate) {
    const Setting connector = gate["kafka_connect"]["connector"];
    return connector && "connect-" + connector.AsString() == group;
  };
  return std::ranges::count(NamedGroups(product), group) > 0 ||
         std::ranges::any_of(product.setting["gates"].Items(), is_its_connector);
}

}  // namespace weir::config
