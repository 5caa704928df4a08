#include "service/schemas/feed_readers.h"

namespace weir::service {

std::vector<FeedReaders> AskFeedReaders(const AskOperation& ask, const Json& feed) {
  const auto paths = [](const Json& list) {
    std::vector<FieldPath> parsed;
    for (const Json& path : list.items()) parsed.push_back(FieldPath::Parse(path.text()));
    return parsed;
  };
  const Json listed = ask("compat.feeds", feed.is_null() ? Json::Object() : Json::Object({{"feed", feed}}));
  std::vector<FeedReaders> feeds;
  for (const Json& entry : listed["feeds"].items()) {
    const std::string& name = entry["name"].text();
    const auto users = [ask, name](const FieldPath& field) {
      Json arguments = Json::Object({{"feed", name}});
      if (!field.is_root()) arguments.Set("field", field.str());
      return Json(ask("compat.users", arguments)["products"]);
    };
    feeds.push_back(
        {name, entry["subject"].text(), paths(entry["named"]), paths(entry["deprecated"]), users});
  }
  return feeds;
}

}  // namespace weir::service
