#include "outbound/catalog/compatibility.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/hash.h"
#include "lineage/datahub/graphql.h"

namespace weir::outbound {
namespace {

constexpr std::string_view kSummaryStart =
    "\n\n**Weir, in compatibility mode: a note, not a DataHub incident.**\n\n";
constexpr std::string_view kSummaryEnd = "\nEnd of Weir's note: ";
constexpr std::string_view kResolvedWord = " resolved ";
constexpr size_t kChecksumLength = 8;
constexpr const char* kIncidentTag = "urn:li:tag:weir-incident";

constexpr std::string_view kMakeTag = R"gql(mutation MakeTag { createTag(input: {id: "weir-incident",
  name: "Weir incident (compatibility mode)", description: "A feed that this asset depends on has changed."}) })gql";

constexpr std::string_view kReadTags = R"(query Tags($urn: String!) { entity(urn: $urn) {
  ... on Dataset { tags { ...Tags } } ... on DataJob { tags { ...Tags } } ... on DataFlow { tags { ...Tags } }
  ... on Chart { tags { ...Tags } } ... on Dashboard { tags { ...Tags } } ... on MLModel { tags { ...Tags } } } }
  fragment Tags on GlobalTags { tags { tag { urn } } })";

constexpr std::string_view kReadDescription = R"(query Description($urn: String!) {
  dataset(urn: $urn) { properties { description } editableProperties { description } } })";

std::string ChecksumOf(std::string_view text) { return Sha256Hex(text).substr(0, kChecksumLength); }

// The length of the untouched summary that starts `text`, or zero.
size_t IntactSummaryLength(std::string_view text) {
  const size_t footer = text.find(kSummaryEnd);
  const size_t sum = text.find('#', footer);
  if (footer == std::string_view::npos || sum == std::string_view::npos) return 0;
  return text.substr(sum + 1, kChecksumLength) == ChecksumOf(text.substr(0, sum)) ? sum + 1 + kChecksumLength
                                                                                  : 0;
}

// Sends a change whose reply proves nothing either way, and reads back.
void ChangeUntil(const std::function<bool()>& done, const std::function<void()>& change) {
  if (done()) return;
  std::string problem = "DataHub took the change but does not show it";
  try {
    change();
  } catch (const Error& error) {
    problem = error.what();
  }
  if (!done()) throw Error(ErrorCode::kUnavailable, problem);
}

Json AskAbout(const lineage::DataHubOptions& datahub, std::string_view query, const std::string& urn) {
  return lineage::SendGraphQl(datahub, query, Json::Object({{"urn", urn}})).Take();
}

void SetIncidentTag(const lineage::DataHubOptions& datahub, const std::string& asset, bool tagged) {
  ChangeUntil(
      [&] {
        const std::vector<Json> tags = AskAbout(datahub, kReadTags, asset)["entity"]["tags"]["tags"].items();
        return tagged == std::any_of(tags.begin(), tags.end(), [](const Json& item) {
                 return item["tag"]["urn"].text() == kIncidentTag;
               });
      },
      [&] {
        AskAbout(
            datahub,
            fmt::format(R"(mutation Tag($urn: String!) {{ {}(input: {{tagUrn: "{}", resourceUrn: $urn}}) }})",
                        tagged ? "addTag" : "removeTag", kIncidentTag),
            asset);
      });
}

}  // namespace

std::string WithSummary(const std::string& description, const CatalogNotice& notice,
                        const std::string& marker) {
  std::string summary = fmt::format("{}{}{}{}{}", kSummaryStart, notice.description, kSummaryEnd, marker,
                                    notice.resolved ? kResolvedWord : " open ");
  summary += "#" + ChecksumOf(summary);
  if (description.find(summary) != std::string::npos) return description;

  std::string text = description;
  for (size_t at = text.find(kSummaryStart); at != std::string::npos; at = text.find(kSummaryStart, at)) {
    const std::string old = text.substr(at, IntactSummaryLength(std::string_view(text).substr(at)));
    const std::string footer = old.empty() ? "" : old.substr(old.find(kSummaryEnd));
    if (footer.find(marker) != std::string::npos || footer.find(kResolvedWord) != std::string::npos) {
      text.erase(at, old.size());
    } else {
      ++at;
    }
  }
  return text + summary;
}

void WriteTagsAndSummary(const lineage::DataHubOptions& datahub, const CatalogNotice& notice,
                         const std::string& marker, const std::set<std::string>& held_elsewhere) {
  const std::string& feed = notice.assets.front();
  std::string wanted;
  ChangeUntil(
      [&] {
        // An edited description hides the ingested one, which therefore has to be carried over.
        const Json asset = AskAbout(datahub, kReadDescription, feed)["dataset"];
        const std::string& edited = asset["editableProperties"]["description"].text();
        wanted =
            WithSummary(edited.empty() ? asset["properties"]["description"].text() : edited, notice, marker);
        return wanted == edited;
      },
      [&] {
        lineage::SendGraphQl(datahub,
                             "mutation Describe($urn: String!, $text: String!) {"
                             " updateDescription(input: {resourceUrn: $urn, description: $text}) }",
                             Json::Object({{"urn", feed}, {"text", wanted}}))
            .Take();
      });
  ChangeUntil(
      [&] {
        return AskAbout(datahub, "query Exists($urn: String!) { entityExists(urn: $urn) }",
                        kIncidentTag)["entityExists"]
            .BoolOr(false);
      },
      [&] { lineage::SendGraphQl(datahub, kMakeTag).Take(); });
  for (const std::string& asset : notice.assets) {
    SetIncidentTag(datahub, asset, !notice.resolved || held_elsewhere.contains(asset));
  }
}

}  // namespace weir::outbound
