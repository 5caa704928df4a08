#include "outbound/catalog/native_incident.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "lineage/datahub/graphql.h"

namespace weir::outbound {
namespace {

using lineage::SendGraphQl;

constexpr std::string_view kProbeQuery = R"(query Probe {
  kinds: __type(name: "IncidentType") { enumValues { name } }
  stages: __type(name: "IncidentStage") { name } })";

constexpr std::string_view kReadIncident =
    R"(query Incident($urn: String!) { entity(urn: $urn) { ... on Incident {
  title description priority status { state stage message }
  assignees { ... on CorpUser { urn } ... on CorpGroup { urn } } } } })";

constexpr std::string_view kReadIncidentStatus =
    "query Incident($urn: String!) { entity(urn: $urn) { ... on Incident { status { state message } } } }";

constexpr std::string_view kListIncidents = R"(query Incidents($urn: String!, $start: Int!) {
  dataset(urn: $urn) { incidents(start: $start, count: 100) { total incidents { urn description } } } })";

// The input is written inline because the name of its type changed in DataHub 1.0.0.
constexpr std::string_view kMoveIncident =
    R"(mutation Move($urn: String!, $state: IncidentState!, $message: String) {
  updateIncidentStatus(urn: $urn, input: {state: $state, message: $message}) })";

// DataHub refuses the whole incident for one asset of another type, such as a model.
std::vector<std::string> ResourcesOf(const CatalogNotice& notice) {
  constexpr std::array kTypes{"dataset", "dataJob", "dataFlow", "dashboard", "chart"};
  std::vector<std::string> urns = notice.assets;
  std::erase_if(urns, [&](const std::string& urn) {
    return std::ranges::none_of(
        kTypes, [&](const char* type) { return urn.starts_with(fmt::format("urn:li:{}:", type)); });
  });
  return urns;
}

// One asset that DataHub or the token's policy refuses would keep the incident from all of them, so then it
// goes on the feed's alone.
lineage::GraphQlReply SendWithResources(const lineage::DataHubOptions& datahub, std::string_view mutation,
                                        Json variables) {
  lineage::GraphQlReply reply = SendGraphQl(datahub, mutation, variables);
  Json* resources = variables.Find("in")->Find("resourceUrns");
  if (reply.error.empty() || resources == nullptr || resources->items().size() < 2) return reply;
  resources->items().resize(1);
  return SendGraphQl(datahub, mutation, variables);
}

}  // namespace

IncidentApi ProbeIncidentApi(const lineage::DataHubOptions& datahub) {
  const lineage::GraphQlReply reply = SendGraphQl(datahub, kProbeQuery);
  if (!reply.error.empty()) return IncidentApi::kFull;  // Introspection can be switched off.
  const std::vector<Json>& kinds = reply.data["kinds"]["enumValues"].items();
  if (std::none_of(kinds.begin(), kinds.end(),
                   [](const Json& kind) { return kind["name"].text() == "DATA_SCHEMA"; })) {
    return IncidentApi::kNone;
  }
  return reply.data["stages"].is_null() ? IncidentApi::kStatusOnly : IncidentApi::kFull;
}

NativeIncident::NativeIncident(const lineage::DataHubOptions& datahub, IncidentApi api,
                               const CatalogNotice& notice, std::string marker)
    : datahub_(datahub),
      full_(api == IncidentApi::kFull),
      notice_(notice),
      marker_(std::move(marker)),
      description_(fmt::format("{}\nWeir rewrites this text as the incident moves on. Reference: {}",
                               notice.description, marker_)) {}

Json NativeIncident::Status() const {
  // Where the description cannot be changed, the message has to carry the evidence.
  if (!full_) return Json::Object({{"state", notice_.state()}, {"message", notice_.description}});
  return Json::Object({{"state", notice_.state()}, {"stage", notice_.stage}, {"message", notice_.status}});
}

std::string NativeIncident::Raise() const {
  Json input =
      Json::Object({{"type", notice_.type}, {"title", notice_.title}, {"description", description_}});
  if (full_) {
    input.Set("resourceUrns", ResourcesOf(notice_));
    input.Set("assigneeUrns", notice_.owners);
    input.Set("priority", "HIGH");
    input.Set("startedAt", ToMillis(notice_.started));
    input.Set("status", Status());
  } else {
    input.Set("resourceUrn", notice_.assets.front());
  }
  lineage::GraphQlReply reply =
      SendWithResources(datahub_, "mutation Raise($in: RaiseIncidentInput!) { raiseIncident(input: $in) }",
                        Json::Object({{"in", input}}));
  if (reply.unknown_to_server) {
    Fail(ErrorCode::kRefused, "this DataHub does not take the incident ({}); set `write_back: tags`",
         reply.error);
  }
  if (reply.code >= 400 && reply.code < 500)
    Fail(ErrorCode::kRefused, "DataHub refused the incident: {}", reply.error);
  return reply.Take()["raiseIncident"].AsString();
}

std::vector<std::string> NativeIncident::FindRaised() const {
  std::vector<std::string> urns;
  for (int64_t start = 0;; start += 100) {
    const Json variables = Json::Object({{"urn", notice_.assets.front()}, {"start", start}});
    const Json page = SendGraphQl(datahub_, kListIncidents, variables).Take()["dataset"]["incidents"];
    for (const Json& incident : page["incidents"].items()) {
      if (incident["description"].text().find(marker_) != std::string::npos)
        urns.push_back(incident["urn"].text());
    }
    if (start + 100 >= page["total"].IntOr(0) || page["incidents"].items().empty()) return urns;
  }
}

Json NativeIncident::Read(const std::string& urn) const {
  return SendGraphQl(datahub_, full_ ? kReadIncident : kReadIncidentStatus, Json::Object({{"urn", urn}}))
      .Take()["entity"];
}

bool NativeIncident::Shows(const Json& incident) const {
  const Json wanted = Status();
  for (const auto& [key, value] : wanted.members()) {
    if (incident["status"][key] != value) return false;
  }
  return !full_ ||
         (incident["description"].text() == description_ && incident["title"].text() == notice_.title);
}

void NativeIncident::Write(const std::string& urn, const Json& current) const {
  if (!full_) {
    Json variables = Status();
    variables.Set("urn", urn);
    SendGraphQl(datahub_, kMoveIncident, variables).Take();
    return;
  }
  // An update erases the priority and assignees that it leaves out, so what people set is sent again.
  std::set<std::string> assignees(notice_.owners.begin(), notice_.owners.end());
  for (const Json& assignee : current["assignees"].items()) assignees.insert(assignee["urn"].text());
  const Json input = Json::Object({{"title", notice_.title},
                                   {"description", description_},
                                   {"status", Status()},
                                   {"priority", current["priority"]},
                                   {"resourceUrns", ResourcesOf(notice_)},
                                   {"assigneeUrns", std::vector(assignees.begin(), assignees.end())}});
  SendWithResources(
      datahub_,
      "mutation Edit($urn: String!, $in: UpdateIncidentInput!) { updateIncident(urn: $urn, input: $in) }",
      Json::Object({{"urn", urn}, {"in", input}}))
      .Take();
}

bool NativeIncident::Update(const std::string& urn) const {
  const Json current = Read(urn);
  if (current.is_null()) return false;
  if (Shows(current)) return true;
  std::string problem = "DataHub took the update but does not show it";
  try {
    Write(urn, current);
  } catch (const Error& error) {
    problem = error.what();  // It may have taken effect all the same.
  }
  if (!Shows(Read(urn))) throw Error(ErrorCode::kUnavailable, problem);
  return true;
}

void NativeIncident::CloseAsDuplicate(const std::string& urn, const std::string& original) const {
  if (Read(urn)["status"]["state"].text() == "RESOLVED") return;
  SendGraphQl(datahub_, kMoveIncident,
              Json::Object({{"urn", urn}, {"state", "RESOLVED"}, {"message", "A duplicate of " + original}}))
      .Take();
}

}  // namespace weir::outbound
