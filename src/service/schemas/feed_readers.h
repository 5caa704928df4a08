#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"

namespace weir::service {

// A feed, as far as a change to its schema concerns those who read it.
struct FeedReaders {
  std::string feed;
  std::string subject;
  std::vector<FieldPath> named;  // By products, or as deprecated.
  std::vector<FieldPath> deprecated;
  // [{name, owner, certain, reason}] for each product that uses the field, or may. The path of the
  // whole record hits them all.
  std::function<Json(const FieldPath&)> users;
};

// Calls an operation, here or on a server: schema files are the caller's, and lineage is the workspace's.
using AskOperation = std::function<Json(std::string_view operation, const Json& arguments)>;

// Every feed, or the one that `feed` names.
std::vector<FeedReaders> AskFeedReaders(const AskOperation& ask, const Json& feed);

}  // namespace weir::service
