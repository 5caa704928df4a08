#include "lineage/merged_lineage.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "lineage/assessment.h"
#include "lineage/declared.h"
#include "time/schedule.h"

namespace weir::lineage {
namespace {

constexpr Duration kRetryAfterFailure = std::chrono::seconds(30);
constexpr Duration kLongestAssessment = std::chrono::minutes(1);

std::optional<Doubt> DoubtOfReading(const std::string& source, const Reading& reading, Time oldest) {
  if (!reading.error.empty()) {
    return Doubt{Doubt::Kind::kUnreachable, fmt::format("{} could not be read: {}", source, reading.error)};
  }
  if (!reading.succeeded) {
    return Doubt{Doubt::Kind::kEmpty,
                 fmt::format("{} has not been read yet; `weir lineage refresh` reads it", source)};
  }
  if (*reading.succeeded >= oldest) return std::nullopt;
  return Doubt{Doubt::Kind::kStale, fmt::format("{} was last read at {}; `weir lineage refresh` reads it",
                                                source, FormatTime(*reading.succeeded))};
}

const char* NameOfVerdict(Verdict verdict) {
  return verdict == Verdict::kAffected ? "affected" : verdict == Verdict::kUnknown ? "unknown" : "unaffected";
}

}  // namespace

MergedLineage::MergedLineage(Options options, Declarations declarations, Snapshots& snapshots,
                             const Clock& clock)
    : options_(std::move(options)),
      declarations_(std::move(declarations)),
      snapshots_(snapshots),
      clock_(clock),
      sources_(SourcesOf(options_)) {}

std::shared_ptr<const MergedGraph> MergedLineage::Current() const {
  const int64_t revision = snapshots_.Revision();
  {
    const std::lock_guard lock(mutex_);
    if (revision == revision_) return graph_;
  }
  std::vector<Graph> graphs{GraphOfFacts(snapshots_.Facts(), options_)};
  for (const GraphSource& source : sources_)
    graphs.push_back(snapshots_.GraphOf(source.name, source.settings));
  auto graph = std::make_shared<const MergedGraph>(graphs, options_);
  const std::lock_guard lock(mutex_);
  revision_ = revision;
  assessments_.clear();
  return graph_ = std::move(graph);
}

std::shared_ptr<const Assessment> MergedLineage::AssessmentOf(const std::string& feed,
                                                              const FieldPath& field) const {
  Current();
  const Time now = clock_.Now();
  const std::lock_guard lock(mutex_);
  if (HasElapsed(now, assessed_at_, kLongestAssessment)) {
    assessments_.clear();
    assessed_at_ = now;
  }
  auto& assessment = assessments_[{feed, field}];
  if (!assessment) assessment = std::make_shared<const Assessment>(graph_, options_, feed, field, now);
  return assessment;
}

// Asked before the graph is, so that a reading which ends in between cannot vouch for the graph before it.
std::map<std::string, Doubt> MergedLineage::FailingSources(Time as_of) const {
  const Time oldest = std::max(as_of, clock_.Now() - options_.max_age) - options_.max_snapshot_age;
  std::map<std::string, Doubt> failing;
  for (const GraphSource& source : sources_) {
    const Reading reading = snapshots_.ReadingOf(source.name, source.settings);
    if (const auto doubt = DoubtOfReading(source.name, reading, oldest)) {
      failing[source.name] = *doubt;
    }
  }
  if (const std::string stale = options_.dbt ? Current()->stale() : ""; !stale.empty())
    failing.try_emplace("dbt", Doubt{Doubt::Kind::kStale, stale});
  return failing;
}

Impact MergedLineage::Assess(const std::string& product, const std::string& feed,
                             const FieldPath& field) const {
  return AssessAsOf(clock_.Now(), product, feed, field);
}

Impact MergedLineage::AssessAsOf(Time found, const std::string& product, const std::string& feed,
                                 const FieldPath& field) const {
  const Use* use = FindUse(declarations_, product, feed);
  if (options_.feeds.empty()) return AssessDeclared(use, feed, field);
  const auto failing = FailingSources(found);
  return AssessmentOf(feed, field)->For(product, use, failing).impact;
}

Json MergedLineage::Explain(const std::string& feed, const FieldPath& field) const {
  const auto failing = FailingSources(clock_.Now());
  const auto assessment = AssessmentOf(feed, field);
  Json products = Json::Array();
  for (const auto& [product, inputs] : declarations_) {
    const Use* use = FindUse(declarations_, product, feed);
    if (use == nullptr) continue;
    const Assessment::Result result = assessment->For(product, use, failing);
    products.Push(Json::Object({{"name", product},
                                {"verdict", NameOfVerdict(result.impact.verdict)},
                                {"passes", result.impact.passes},
                                {"doubt", result.doubt ? Json(Name(*result.doubt)) : Json()},
                                {"reason", result.impact.reason},
                                {"owners", Owners(product)},
                                {"path", assessment->PathTo(result.hop)}}));
  }
  return Json::Object({{"feed", feed},
                       {"field", field.str()},
                       {"products", products},
                       {"assets", assessment->ReachedAssets()},
                       {"sources", Sources()}});
}

std::set<std::string> MergedLineage::Reached(const std::string& feed, const FieldPath& field) const {
  return AssessmentOf(feed, field)->ReachedIds();
}

std::vector<Owner> MergedLineage::OwnersOfAssets(const std::vector<std::string>& assets) const {
  const auto graph = Current();
  std::vector<Owner> owners;
  for (const std::string& id : assets) {
    const Asset* asset = graph->Find(id);
    if (asset == nullptr) continue;
    for (const Owner& owner : asset->owners) {
      if (std::find(owners.begin(), owners.end(), owner) == owners.end()) owners.push_back(owner);
    }
  }
  return owners;
}

std::vector<std::string> MergedLineage::Owners(const std::string& product) const {
  const auto bound = options_.products.find(product);
  if (bound == options_.products.end()) return {};
  std::set<std::string> contacts;
  std::vector<std::string> assets = bound->second;
  const auto graph = Current();
  for (const std::string& id : bound->second) {
    for (const AssetEdge& link : graph->LinksFrom(id)) {
      if (link.to.starts_with("dbt:exposure.")) assets.push_back(link.to);
    }
  }
  for (const Owner& owner : OwnersOfAssets(assets)) contacts.insert(owner.Contact());
  return {contacts.begin(), contacts.end()};
}

std::vector<std::string> MergedLineage::Parents(const std::string& product) const {
  return options_.products.contains(product) ? Current()->ProductsUpstreamOf(product)
                                             : std::vector<std::string>();
}

std::string MergedLineage::Basis() const {
  if (options_.feeds.empty()) return {};
  Json basis = Json::Array({options_.ignore, ToJson(Graph{.links = options_.links})["links"],
                            options_.max_age.count(), options_.max_snapshot_age.count(),
                            !options_.openlineage.require_transformations, options_.datahub.has_value(),
                            !options_.dbt.has_value(), options_.openlineage.files.size()});
  for (const auto& [asset, columns] : options_.described_columns) basis.Push(Json::Array({asset, columns}));
  for (const auto& names : options_.aliases) basis.Push(names);
  for (const auto& [feed, assets] : options_.feeds) basis.Push(Json::Array({feed, assets}));
  for (const auto& [product, assets] : options_.products) {
    if (!options_.models.contains(product)) basis.Push(Json::Array({product, assets}));
  }
  if (!options_.models.empty()) basis.Push("models");
  return Sha256Hex(basis.Dump());
}

bool MergedLineage::Refresh(bool all, const std::atomic<bool>* stop) {
  const std::lock_guard lock(refreshing_);
  bool any = false;
  for (const GraphSource& source : sources_) {
    const Time now = clock_.Now();
    const Reading last = snapshots_.ReadingOf(source.name, source.settings);
    const Duration wait =
        last.error.empty() ? options_.refresh : std::min(options_.refresh, kRetryAfterFailure);
    const bool changed = source.stamp && (!last.error.empty() || source.stamp() != Current()->stamp());
    if (!all && !changed && last.attempted && *last.attempted <= now && now < *last.attempted + wait)
      continue;
    any = true;
    try {
      snapshots_.SaveGraph(source.name, source.settings, now, source.read(now, stop));
    } catch (const Error& error) {
      if (stop != nullptr && *stop) break;
      snapshots_.SaveFailure(source.name, source.settings, clock_.Now(), error.what());
    }
  }
  return any;
}

Json MergedLineage::Sources() const {
  const auto failing = FailingSources(clock_.Now());
  Json sources = Json::Array();
  for (const GraphSource& source : sources_) {
    const Reading reading = snapshots_.ReadingOf(source.name, source.settings);
    const auto doubt = failing.find(source.name);
    const bool good = doubt == failing.end();
    sources.Push(Json::Object({{"source", source.name},
                               {"state", good ? "fresh" : Name(doubt->second.kind)},
                               {"read_at", reading.succeeded ? Json(FormatTime(*reading.succeeded)) : Json()},
                               {"problem", good ? Json() : Json(doubt->second.detail)}}));
  }
  return sources;
}

void MergedLineage::Record(const Json& event) { snapshots_.SaveFacts(FactsOf(event, clock_.Now())); }

bool MergedLineage::Forget(const std::string& job) { return snapshots_.ForgetFacts(job) > 0; }

}  // namespace weir::lineage
