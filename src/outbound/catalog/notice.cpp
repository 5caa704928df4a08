#include "outbound/catalog/notice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "lineage/datahub/urn.h"
#include "report/findings.h"

namespace weir::outbound {
namespace {

constexpr size_t kMostLinesOfNotice = 40;

// Lower comes first when an incident has findings of several types.
std::pair<int, const char*> CatalogTypeOf(const detect::Finding& finding) {
  using detect::Kind;
  switch (finding.kind) {
    case Kind::kFieldAdded:
    case Kind::kFieldRemoved:
    case Kind::kFieldRenamed:
    case Kind::kTypeChanged:
    case Kind::kShapeChanged:
    case Kind::kFormatChanged:
    case Kind::kLayoutChanged:
    case Kind::kUnreadable:
      return {0, "DATA_SCHEMA"};
    case Kind::kStale:
      return {2, "FRESHNESS"};
    case Kind::kVolumeChanged:
    case Kind::kDuplicates:
    case Kind::kSegmentMissing:
      return {3, "VOLUME"};
    default:
      if (finding.field || finding.kind == Kind::kRuleViolated) return {1, "FIELD"};
      return {4, "OPERATIONAL"};
  }
}

std::pair<const char*, const char*> StageAndWordsOf(const control::Incident& incident) {
  switch (incident.state) {
    case control::State::kContained:
      if (incident.episode > 1) return {"INVESTIGATION", "Reopened and contained"};
      return {"TRIAGE", "Contained"};
    case control::State::kAwaitingApproval:
      return {"WORK_IN_PROGRESS", "Awaiting approval"};
    case control::State::kReplaying:
      return {"WORK_IN_PROGRESS", "Approved and replaying"};
    case control::State::kResolved:
      break;
  }
  if (IsApproved(incident.resolution)) return {"FIXED", "Resolved and verified"};
  return {"NO_ACTION_REQUIRED", "Resolved without a repair"};
}

// An indented block, in which Markdown and HTML mean nothing. The middle of a long list is left out.
std::string LiteralSection(std::string_view heading, std::vector<std::string> lines) {
  if (lines.empty()) return "";
  if (lines.size() > kMostLinesOfNotice) {
    const size_t extra = lines.size() - kMostLinesOfNotice;
    lines.insert(lines.erase(lines.begin() + 5, lines.begin() + 5 + extra), fmt::format("({} more)", extra));
  }
  std::string section = fmt::format("{}:\n\n", heading);
  for (const std::string& line : lines) section += "    " + Printable(Shorten(line, 1000)) + "\n";
  return section + "\n";
}

std::string LineOfEvent(const control::Event& event) {
  std::string message = event.actor.empty() ? detect::WithShapes(event.message) : event.message;
  // An opening's message repeats a finding, with its values.
  if (const auto* products = event.As<control::details::WhoIsHeld>())
    message = products->held.empty() ? "Nothing is held" : "Holding " + ListInWords(products->held);
  std::string line = fmt::format("{} {}{}: {}", FormatTime(event.at), Name(event.type),
                                 event.actor.empty() ? "" : " by " + event.actor, message);
  const Json detail = control::ToJson(event.detail);
  for (const char* key : {"sha256", "backlog", "budget", "replayed"}) {
    if (!detail[key].text().empty()) line += fmt::format(" [{} {}]", key, detail[key].text());
  }
  return line;
}

void AppendUrns(const lineage::Bindings& bindings, const std::string& name, std::vector<std::string>& urns) {
  const auto bound = bindings.find(name);
  if (bound == bindings.end()) return;
  for (const std::string& id : bound->second) {
    if (lineage::IsUrn(id) && std::find(urns.begin(), urns.end(), id) == urns.end()) urns.push_back(id);
  }
}

}  // namespace

std::string CatalogNotice::Digest() const {
  return Sha256Hex(Json::Array({stage, resolved, title, status, description, assets, owners}).Dump());
}

CatalogNotice NoticeOf(const control::Incident& incident, const std::vector<std::string>& earlier_assets,
                       control::Tables& tables, const lineage::MergedLineage& lineage) {
  CatalogNotice notice{.resolved = incident.state == control::State::kResolved,
                       .started = incident.opened_at,
                       .assets = earlier_assets};
  AppendUrns(lineage.options().feeds, incident.feed, notice.assets);
  if (notice.assets.empty()) return notice;

  std::vector<std::string> holds;
  for (const control::Hold& hold : tables.incidents.Holds(incident.id)) {
    holds.push_back(fmt::format("{} {} because {}", hold.product, hold.enforced ? "is held" : "would be held",
                                hold.reason));
    AppendUrns(lineage.options().products, hold.product, notice.assets);
  }
  std::vector<std::string> owners;
  for (const lineage::Owner& owner : lineage.OwnersOfAssets(notice.assets)) {
    owners.push_back(owner.Contact());
    if (lineage::IsUrn(owner.id)) notice.owners.push_back(owner.id);
  }
  std::pair<int, const char*> type{5, "OPERATIONAL"};
  std::vector<std::string> findings;
  for (const detect::Finding& finding : report::FindingsForOutside(tables, incident)) {
    if (const auto own = CatalogTypeOf(finding); own.first < type.first) type = own;
    findings.push_back(finding.message);
  }
  std::vector<std::string> trail;
  for (const control::Event& event : tables.events.Of(incident.id)) {
    trail.push_back(LineOfEvent(event));
  }

  const auto [stage, words] = StageAndWordsOf(incident);
  notice.type = type.second;
  notice.stage = stage;
  notice.title = Printable(Shorten(fmt::format("Weir incident {} on {}{}", incident.name(), incident.feed,
                                               findings.empty() ? "" : ": " + findings[0]),
                                   200));
  notice.status = fmt::format("{}. See `weir incident show {}`.", words, incident.name());
  notice.description = notice.status + "\n\n" + LiteralSection("Findings", findings) +
                       LiteralSection("Products", holds) + LiteralSection("Owners", owners) +
                       LiteralSection("What happened", trail);
  return notice;
}

}  // namespace weir::outbound
