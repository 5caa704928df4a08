#include "schema/odcs/parse.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::schema {
namespace {

Setting OpenContract(std::string_view text, const std::string& file) {
  Setting root = Setting::Parse(text, file);
  if (!root.is_map() || !root["apiVersion"]) {
    Fail(ErrorCode::kInvalid, "{} is not an Open Data Contract Standard file: it has no apiVersion", file);
  }
  if (!root["apiVersion"].AsString().starts_with("v3."))
    root["apiVersion"].Refuse("Weir reads v3.x of the standard");
  return root;
}

bool GoesBy(const Setting& element, std::string_view name) {
  return element.Require("name").AsString() == name || PhysicalName(element) == name;
}

std::optional<Duration> AgreedDuration(const Setting& agreement) {
  const std::string value = agreement.Require("value").AsString();
  if (!agreement["unit"]) return ParseDuration(value);
  static constexpr std::pair<std::string_view, double> kSeconds[] = {{" ms millisecond milliseconds ", 0.001},
                                                                     {" s sec second seconds ", 1},
                                                                     {" m min minute minutes ", 60},
                                                                     {" h hr hour hours ", 3600},
                                                                     {" d day days ", 86400},
                                                                     {" w week weeks ", 7 * 86400},
                                                                     {" month months ", 31 * 86400},
                                                                     {" y yr year years ", 366 * 86400}};
  const std::string unit = " " + ToLower(agreement["unit"].AsString()) + " ";
  const double number = ParseDouble(value).value_or(0);
  for (const auto& [names, seconds] : kSeconds) {
    if (names.find(unit) != std::string_view::npos && number > 0 && number * seconds < 1e12) {
      return Duration(static_cast<int64_t>(number * seconds * 1000));
    }
  }
  return std::nullopt;
}

void ReadAgreement(const Setting& agreement, const Setting& root, const Setting& object, Contract& contract) {
  const std::string property = agreement.Require("property").AsString();
  const auto list = [&](std::string why) {
    contract.unenforced.push_back({agreement.line(), "the service level " + property, std::move(why)});
  };
  const std::string kind = ToLower(property);
  const bool frequency = kind == "frequency" || kind == "fy";
  if (!frequency && kind != "latency" && kind != "ly" && kind != "freshness")
    return list("only frequency and latency show in a feed");
  const auto duration = AgreedDuration(agreement);
  if (!duration || *duration <= Duration::zero()) return list("its value and unit are not a length of time");

  const Setting element = agreement["element"] ? agreement["element"] : root["slaDefaultElement"];
  const std::vector<std::string> steps =
      element ? Split(element.AsString(), '.') : std::vector<std::string>();
  const auto named = [&](const Setting& other) { return !steps.empty() && GoesBy(other, steps[0]); };
  if (object && !named(object) && std::ranges::any_of(root["schema"].Items(), named))
    return list("it is about " + steps[0]);
  std::optional<Duration>& kept = frequency ? contract.frequency : contract.latency;
  if (kept && *kept <= *duration) return list("a stricter one is checked instead");
  kept = duration;
  if (frequency || steps.empty() || (steps.size() == 1 && object && named(object))) return;
  const ContractField* field = contract.Find(PropertyPath(object, {}, steps.back()));
  if (field != nullptr && field->temporal() && field->type != ContractField::Type::kTime) {
    contract.latency_field = field->path;
  } else {
    list(fmt::format(
        "{} is not a date or timestamp of this object, so only the time between batches is checked",
        element.AsString()));
  }
}

// Those whose role says so, or else the whole present team.
std::vector<std::string> ReadOwners(const Setting& team) {
  std::vector<std::string> members;
  std::vector<std::string> owners;
  for (const Setting& member : (team.is_map() ? team["members"] : team).Items()) {
    if (member["dateOut"] || !member["username"]) continue;
    members.push_back(member["username"].AsString());
    if (member["role"] && ToLower(member["role"].AsString()).find("owner") != std::string::npos)
      owners.push_back(members.back());
  }
  if (members.empty() && team.is_map() && team["name"]) return {team["name"].AsString()};
  return owners.empty() ? members : owners;
}

void ReadObject(const Setting& object, Contract& contract) {
  contract.object = object.Require("name").AsString();
  ListUnknownKeys(
      object, {},
      "id name physicalName physicalType logicalType description businessName tags customProperties "
      "authoritativeDefinitions dataGranularityDescription properties relationships quality deprecated "
      "synonyms context",
      contract);
  ReadProperties(object, {}, contract);
  ReadQuality(object, {}, contract);
  if (!object["properties"]) {
    contract.unenforced.push_back({object.line(), "the fields of " + contract.object,
                                   "it lists no properties, and Weir follows no links"});
  }
}

Contract ReadContract(const Setting& root, const Setting& described, Contract contract) {
  contract.owners = ReadOwners(root["team"]);
  ListUnknownKeys(
      root, {},
      "apiVersion kind id name version status tenant tags domain dataProduct description servers schema "
      "support price team roles slaDefaultElement slaProperties authoritativeDefinitions customProperties "
      "contractCreatedTs context",
      contract);
  if (described) ReadObject(described, contract);
  for (const Setting& agreement : root["slaProperties"].Items())
    ReadAgreement(agreement, root, described, contract);
  if (!root["roles"].Items().empty())
    ListUnenforced(root["roles"], {}, "Weir does not grant access to data", contract);
  std::ranges::stable_sort(contract.unenforced, {}, &Unenforced::line);
  return contract;
}

}  // namespace

std::string PhysicalName(const Setting& property) {
  return (property["physicalName"] ? property["physicalName"] : property.Require("name")).AsString();
}

FieldPath PropertyPath(const Setting& owner, const FieldPath& path, const std::string& name) {
  for (const Setting& property : owner["properties"].Items()) {
    if (GoesBy(property, name)) return path.Key(PhysicalName(property));
  }
  return path.Key(name);
}

void ListUnenforced(const Setting& clause, const FieldPath& path, std::string why, Contract& contract) {
  contract.unenforced.push_back(
      {clause.line(), path.is_root() ? clause.key() : fmt::format("{} of `{}`", clause.key(), path.str()),
       std::move(why)});
}

void ListUnknownKeys(const Setting& map, const FieldPath& path, std::string_view known, Contract& contract) {
  const std::vector<std::string> keys = Split(known, ' ');
  for (const Setting& entry : map.Entries()) {
    if (std::ranges::count(keys, entry.key()) > 0) continue;
    const std::string nearest = Nearest(entry.key(), keys);
    ListUnenforced(entry, path,
                   "the standard has no such key here" + (nearest.empty() ? "" : "; is it " + nearest + "?"),
                   contract);
  }
}

std::vector<std::string> ContractObjects(std::string_view text, const std::string& file) {
  std::vector<std::string> names;
  for (const Setting& object : OpenContract(text, file)["schema"].Items())
    names.push_back(object.Require("name").AsString());
  return names;
}

Contract ParseContract(std::string_view text, const std::string& file, const std::string& object) {
  const Setting root = OpenContract(text, file);
  const std::vector<Setting> objects = root["schema"].Items();
  const auto chosen = std::ranges::find_if(objects, [&](const Setting& candidate) {
    return object.empty() ? objects.size() == 1 : GoesBy(candidate, object);
  });
  if (chosen == objects.end() && !(objects.empty() && object.empty())) {
    Fail(ErrorCode::kNotFound, "{} describes {}; name one as the object{}", file,
         objects.empty() ? "no object" : Shorten(ListInWords(ContractObjects(text, file)), 300),
         object.empty() ? "" : ", not " + object);
  }
  return ReadContract(root, chosen == objects.end() ? Setting() : *chosen,
                      {.file = file, .digest = Sha256Hex(text)});
}

std::vector<Contract> ParseEveryObject(std::string_view text, const std::string& file) {
  const Setting root = OpenContract(text, file);
  const Contract blank{.file = file, .digest = Sha256Hex(text)};
  std::vector<Contract> contracts;
  for (const Setting& object : root["schema"].Items()) contracts.push_back(ReadContract(root, object, blank));
  if (contracts.empty()) contracts.push_back(ReadContract(root, Setting(), blank));
  return contracts;
}

}  // namespace weir::schema
