#include "schema/declared.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "schema/contract.h"

namespace weir::schema {
namespace {

Contract LoadFeedContract(const Setting& setting, const std::string& feed) {
  if (setting.is_map()) setting.AllowKeys({"file", "object"});
  const std::string path = (setting.is_map() ? setting.Require("file") : setting).AsPath();
  std::string object = setting.is_map() && setting["object"] ? setting["object"].AsString() : "";
  try {
    const std::string text = ReadFile(SystemFiles(), path);
    if (object.empty() && ContractObjects(text, path).size() > 1) object = feed;
    return ParseContract(text, path, object);
  } catch (const Error& error) {
    setting.Refuse(error.what());
  }
}

}  // namespace

std::vector<std::string> Declared::Owners() const {
  return contract ? contract->owners : std::vector<std::string>();
}

std::vector<std::string> DeclaredKeys() { return {"contract", "deprecated", "subject"}; }

Declared ParseDeclared(const Setting& feed) {
  Declared declared;
  if (feed["contract"])
    declared.contract = std::make_shared<const Contract>(LoadFeedContract(feed["contract"], feed.key()));
  if (feed["subject"]) declared.subject = feed["subject"].AsString();
  const Setting deprecated = feed["deprecated"];
  if (!deprecated.is_map()) {
    for (const Setting& field : deprecated.Items()) declared.deprecated.push_back({field.AsField()});
    return declared;
  }
  for (const Setting& entry : deprecated.Entries()) {
    const std::string note = entry ? entry.AsString() : "";
    try {
      declared.deprecated.push_back({FieldPath::Parse(entry.key()), note});
    } catch (const Error& error) {
      entry.Refuse(error.what());
    }
  }
  return declared;
}

}  // namespace weir::schema
