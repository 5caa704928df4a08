#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "lineage/columns.h"
#include "lineage/openlineage/facts.h"

namespace weir::lineage {
namespace {

using FactsByDataset = std::map<std::string, const Fact*>;

// All that is known of one job or dataset.
struct Subject {
  std::map<std::string, FactsByDataset> kinds;
  Time latest;

  const FactsByDataset& All(const char* kind) const {
    static const FactsByDataset kNone;
    const auto found = kinds.find(kind);
    return found == kinds.end() ? kNone : found->second;
  }

  const Fact* One(const char* kind, const std::string& dataset = "") const {
    const auto found = All(kind).find(dataset);
    return found == All(kind).end() || found->second->body.is_null() ? nullptr : found->second;
  }

  std::vector<std::string> Strings(const char* kind) const {
    return One(kind) == nullptr ? std::vector<std::string>() : One(kind)->body.AsStrings();
  }
};

Owner OwnerNamed(const std::string& id) {
  const std::string bare = id.substr(id.find(':') + 1);  // "user:ana@example.com"
  return {.id = id, .email = bare.find('@') == std::string::npos ? "" : bare};
}

std::string GapIn(const Fact& columns, const Subject& job, const OpenLineageOptions& options) {
  const Fact* error = job.One(fact::kParseError);
  if (error != nullptr && (error->run == columns.run || error->at > columns.at)) {
    return fmt::format("{} reported that it could not work out all its lineage", columns.subject);
  }
  const Fact* written = job.One(fact::kWrites, columns.dataset);
  const Fact* completed = job.One(fact::kCompleted);
  if (!columns.run.empty() && written != nullptr && completed != nullptr && written->run == completed->run &&
      completed->run != columns.run && completed->at > columns.at) {
    return fmt::format("the last run of {} sent no column lineage", columns.subject);
  }
  if (options.require_transformations && !columns.body["explained"].BoolOr(false)) {
    return fmt::format("{} does not report filters and joins", columns.subject);
  }
  return "";
}

class JobLinks {
 public:
  JobLinks(const std::string& id, const Subject& subject, const Options& options)
      : id_(id), subject_(subject), options_(options) {}

  void AppendTo(std::vector<AssetEdge>& links) const {
    std::map<std::string, Time> outputs = Current(fact::kWrites);
    outputs.merge(Current(fact::kColumns));
    if (outputs.empty()) outputs[id_] = subject_.latest;  // A job that only reads is itself the consumer.
    for (const auto& [output, written] : outputs) {
      for (auto& [input, link] : LinksInto(output)) links.push_back(std::move(link));
    }
  }

 private:
  // An event that lacks a dataset retracts nothing. One is dropped only after the job has gone on
  // reporting without it for as long as lineage is trusted.
  std::map<std::string, Time> Current(const char* kind) const {
    std::map<std::string, Time> datasets;
    for (const auto& [dataset, found] : subject_.All(kind)) {
      if (!is_job() || found->at + options_.max_age >= subject_.latest) datasets[dataset] = found->at;
    }
    if (!datasets.empty()) return datasets;
    for (const auto& [dataset, found] : subject_.All(kind)) datasets[dataset] = found->at;
    return datasets;
  }

  bool is_job() const { return id_.starts_with("job:"); }

  std::map<std::string, AssetEdge> LinksInto(const std::string& output) const {
    std::map<std::string, AssetEdge> by_input;
    for (const auto& [input, at] : Current(fact::kReads)) by_input[input].seen = at;
    if (const Fact* columns = subject_.One(fact::kColumns, output)) {
      const std::string gap = GapIn(*columns, subject_, options_.openlineage);
      for (const Json& edge : columns->body["edges"].items()) {
        AssetEdge& link = by_input[edge.At(0).text()];
        link.seen = columns->at;
        link.gap = gap;
        // An input without a field, for the whole output, says no more than that the dataset is read.
        if (edge.At(1).text().empty() && edge.At(2).text().empty()) continue;
        link.columns.push_back({edge.At(1).text(), edge.At(2).text()});
      }
    }
    for (auto& [input, link] : by_input) {
      link.from = input;
      link.to = output;
      if (is_job()) link.job = id_;
    }
    return by_input;
  }

  const std::string& id_;
  const Subject& subject_;
  const Options& options_;
};

void AddUntracedColumns(Graph& graph) {
  std::map<std::string, std::vector<std::string>> traced;
  for (const AssetEdge& link : graph.links) {
    for (const ColumnEdge& edge : link.columns) traced[link.to].push_back(edge.to);
  }
  for (AssetEdge& link : graph.links) {
    const auto output = graph.assets.find(link.to);
    if (link.columns.empty() || output == graph.assets.end()) continue;
    for (std::string& column : UntracedColumns(output->second.fields, traced[link.to]))
      link.columns.push_back({"", std::move(column)});
  }
}

}  // namespace

Graph GraphOfFacts(const std::vector<Fact>& facts, const Options& options) {
  std::map<std::string, Subject> subjects;
  for (const Fact& found : facts) {
    Subject& subject = subjects[found.subject];
    const Fact*& newest = subject.kinds[found.kind][found.dataset];
    if (newest == nullptr || newest->at <= found.at) newest = &found;
    subject.latest = std::max(subject.latest, found.at);
  }
  Graph graph;
  for (const auto& [id, subject] : subjects) {
    Asset& asset = graph.assets[id];
    asset.fields = subject.Strings(fact::kSchema);
    asset.aliases = subject.Strings(fact::kAliases);
    for (const std::string& owner : subject.Strings(fact::kOwners)) asset.owners.push_back(OwnerNamed(owner));
    JobLinks(id, subject, options).AppendTo(graph.links);
  }
  AddUntracedColumns(graph);
  return graph;
}

}  // namespace weir::lineage
