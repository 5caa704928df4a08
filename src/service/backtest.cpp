#include "service/backtest.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "contain/impact.h"
#include "detect/baseline.h"
#include "record/batch_files.h"
#include "service/outcome.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

class Backtester {
 public:
  Backtester(const config::Options& options, const config::FeedOptions& feed, const lineage::Lineage& lineage)
      : feed_(feed),
        readers_(options.Readers(feed.name)),
        triage_(options, feed.name,
                [&](const config::ProductOptions& product, const detect::Finding& finding) {
                  return contain::ImpactOn(lineage, product, feed.name, finding);
                }),
        baseline_(feed.detect) {}

  void Add(FileSystem& files, const record::BatchFile& file) {
    // Without a date in its name, the best guess at a past file's arrival is when it was written.
    const std::optional<FileInfo> info = file.path == "-" ? std::nullopt : files.Stat(file.path);
    const Time arrived = file.date.value_or(info ? info->modified : SystemClock().Now());
    names_.push_back(file.name);
    const detect::BatchRef batch{
        .sequence = {std::ssize(names_)}, .name = file.name, .date = file.date, .arrived = arrived};
    const auto reader = record::ReadBatchFile(files, file, feed_.read);
    detect::Inspection inspection = baseline_.Learn(batch, baseline_.Measure(*reader));
    records_ += inspection.records;

    std::vector<detect::Finding> grave;
    for (detect::Finding& finding : inspection.findings) {
      // A change that was traced back has only the place of its first batch.
      if (finding.batch.empty() && finding.sequence)
        finding.batch = names_.at(static_cast<size_t>(finding.sequence.value - 1));
      findings_.Push(ToJson(finding));
      const contain::Response response = triage_.ResponseTo(finding);
      if (response == contain::Response::kIncident) grave.push_back(finding);
      if (response == contain::Response::kWarn) warnings_.Push(ToJson(finding));
    }
    if (!grave.empty()) OpenIncident(batch, grave);
  }

  Json Finish() const {
    Json products = Json::Array();
    for (const config::ProductOptions* product : readers_) {
      products.Push(Json::Object({{"name", product->name}, {"holds", holds_.count(product->name)}}));
    }
    return Json::Object({{"feed", feed_.name},
                         {"batches", std::ssize(names_)},
                         {"records", records_},
                         {"findings", findings_},
                         {"incidents", incidents_},
                         {"warnings", warnings_},
                         {"alerts", incidents_.items().size() + warnings_.items().size()},
                         {"products", products}});
  }

 private:
  void OpenIncident(const detect::BatchRef& batch, const std::vector<detect::Finding>& findings) {
    std::vector<std::string> held;
    std::vector<std::string> running;
    for (const config::ProductOptions* product : readers_) {
      const bool holds = std::any_of(findings.begin(), findings.end(), [&](const detect::Finding& finding) {
        return triage_.ImpactOn(*product, finding).holds();
      });
      (holds ? held : running).push_back(product->name);
    }
    holds_.insert(held.begin(), held.end());
    incidents_.Push(
        Json::Object({{"batch", batch.name},
                      {"findings", FindingsJson(findings)},
                      {"held", held},
                      {"running", running},
                      {"metrics", baseline_.Distortion(findings, batch.sequence, batch.sequence)}}));
  }

  const config::FeedOptions& feed_;
  std::vector<const config::ProductOptions*> readers_;
  contain::Triage triage_;
  detect::Baseline baseline_;

  std::vector<std::string> names_;  // Of the batches so far, in order.
  uint64_t records_ = 0;
  Json findings_ = Json::Array();
  Json incidents_ = Json::Array();
  Json warnings_ = Json::Array();
  std::multiset<std::string> holds_;
};

}  // namespace

Json Backtest(FileSystem& files, const Config& config, const std::string& feed,
              const std::vector<std::string>& paths) {
  const config::FeedOptions& options = config.options.Feed(feed);
  const std::vector<record::BatchFile> history = record::ListBatchFiles(files, paths);
  if (history.empty()) Fail(ErrorCode::kInvalid, "there is no file to test in {}", ListInWords(paths));

  // Lineage from catalogs lives in the state folder, which is read without its lock if there is one.
  const std::unique_ptr<lineage::Lineage> declared = lineage::DeclaredLineage(config.options.Declarations());
  std::optional<Workspace> workspace;
  if (config.root["lineage"] && files.Stat(config.options.state.database())) {
    workspace.emplace(config, nullptr, Surroundings{.files = &files});
  }
  Backtester backtester(config.options, options, workspace ? workspace->lineage() : *declared);
  for (const record::BatchFile& file : history) backtester.Add(files, file);
  return backtester.Finish();
}

}  // namespace weir::service
