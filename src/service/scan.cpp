#include "service/scan.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "detect/baseline.h"
#include "detect/measurer.h"
#include "detect/statistics.h"
#include "record/batch_files.h"
#include "service/scan_pipeline.h"

namespace weir::service {
namespace {

// Windows start small, so that a short file has enough of them to compare, and grow with the file.
constexpr uint64_t kFirstWindowRecords = 25;
constexpr uint64_t kSmallWindowRecords = 200;
constexpr uint64_t kLargestWindowRecords = 16384;
constexpr uint64_t kLargestWindowBytes = 4 << 20;
constexpr uint64_t kWindowsBehind = 8;
// What the readers of later files assume is settled this often, so that threads cannot change it.
constexpr size_t kFilesBetweenSettlements = 64;

uint64_t WindowAfter(uint64_t records) {
  return std::clamp(records / kWindowsBehind, std::clamp(records, kFirstWindowRecords, kSmallWindowRecords),
                    kLargestWindowRecords);
}

class Scanner {
 public:
  Scanner(FileSystem& files, const ScanRequest& request)
      : files_(files),
        request_(request),
        batches_(request.open ? std::vector<record::BatchFile>{{request.paths[0], request.paths[0]}}
                              : record::ListBatchFiles(files, request.paths)),
        baseline_({.sensitive = request.sensitive}),
        pipeline_(request.threads) {}

  Json Run() {
    if (batches_.empty())
      Fail(ErrorCode::kNotFound, "there are no files to scan in {}", ListInWords(request_.paths));
    if (batches_.size() == 1) {
      ReadInWindows();
    } else {
      ReadBatches();
    }
    pipeline_.Finish();
    if (records_ == 0 && first_problem_ && !request_.open)
      record::FailUnreadable(batches_.size(), first_unreadable_, first_problem_->line,
                             first_problem_->reason);
    const Json known = baseline_.Describe();
    Json result = Json::Object({{"batches", batches_.size()},
                                {"records", records_},
                                {"unreadable", unreadable_},
                                {"fields", known["fields"].items().size()}});
    Json& learning = result.Set("learning", Json::Array());
    for (const Json& check : known["learning"].items()) {
      if (check.text() != "cadence" && (check.text() != "volume" || batches_.size() > 1))
        learning.Push(check);
    }
    result.Set("findings", std::move(findings_));
    if (request_.series) result.Set("series", TakeSeries());
    result.Set("timeline", std::move(timeline_));
    return result;
  }

 private:
  using Assumed = std::shared_ptr<const detect::Assumptions>;

  // Sorts the samples too, while it is still on a thread of its own.
  detect::Measurement MeasureAhead(record::Reader& reader, const Assumed& assumed) {
    detect::Measurement measurement = measurer_.Measure(reader, assumed);
    for (const auto& entry : measurement.profile.fields) entry.second.SortedNumbers();
    return measurement;
  }

  // A file may be a pipe, so none is measured again. The baseline folds the maps that a reader did not know.
  void ReadBatches() {
    record::ReadOptions options = request_.read;
    Assumed assumed;
    for (size_t i = 0; i < batches_.size(); ++i) {
      if (i == 1 || i % kFilesBetweenSettlements == 0) {
        pipeline_.Finish();
        options.usual_wrapper = baseline_.UsualWrapper();
        assumed = baseline_.assumptions();
      }
      pipeline_.Add(
          [this, i, options, assumed] {
            return MeasureAhead(*record::ReadBatchFile(files_, batches_[i], options), assumed);
          },
          [this, i](detect::Measurement measurement) { Take(i, std::move(measurement), false); });
    }
  }

  void ReadInWindows() {
    const std::unique_ptr<record::Reader> reader =
        request_.open ? request_.open() : record::ReadBatchFile(files_, batches_[0], request_.read);
    const auto take = [this](detect::Measurement measurement) { Take(0, std::move(measurement), true); };
    const Assumed assumed = baseline_.assumptions();
    detect::Measurement window = measurer_.Measure(*reader, assumed, kFirstWindowRecords);
    const uint64_t record_bytes =
        std::max<uint64_t>(window.profile.bytes / std::max<uint64_t>(window.profile.records, 1), 1) + 1;
    for (; window.profile.records + window.profile.unreadable != 0;
         window = measurer_.Measure(*reader, assumed, WindowAfter(records_))) {
      take(std::move(window));
      if (reader->splittable()) break;
    }
    record::Chunk chunk;
    for (uint64_t records = kFirstWindowRecords;
         reader->splittable() &&
         reader->NextChunk(chunk, std::min(WindowAfter(records) * record_bytes, kLargestWindowBytes));
         records += WindowAfter(records)) {
      const std::shared_ptr<record::Reader> part = reader->OpenChunk(std::move(chunk));
      pipeline_.Add([this, part, assumed] { return MeasureAhead(*part, assumed); }, take);
      chunk = {};
    }
  }

  void Take(size_t index, detect::Measurement measurement, bool window) {
    const record::BatchFile& file = batches_[index];
    const uint64_t line = measurement.profile.first_line;
    if (!first_problem_ && !measurement.profile.problems.empty()) {
      first_problem_ = measurement.profile.problems.front();
      first_unreadable_ = file.path;
    }
    const detect::BatchRef batch{.name = file.name, .date = file.date};
    const detect::Inspection inspection = window ? baseline_.LearnWindow(batch, std::move(measurement))
                                                 : baseline_.Learn(batch, std::move(measurement));
    records_ += inspection.records;
    unreadable_ += inspection.unreadable;
    for (const detect::Finding& finding : inspection.findings) {
      Json& json = findings_.Push(ToJson(finding));
      if (window && finding.line == 0 && line != 0) json.Set("line", line);
      json.Set("path", file.path);
      json.Set("at", timeline_.items().size());
    }
    if (request_.series) NoteSeries(*inspection.profile);
    timeline_.Push(Json::Object({{"name", file.name},
                                 {"path", file.path},
                                 {"time", file.date ? Json(FormatTime(*file.date)) : Json()},
                                 {"line", window ? line : 0},
                                 {"records", inspection.records}}));
    if (request_.progress) request_.progress({window ? 0 : index + 1, batches_.size(), records_, file.name});
  }

  void NoteSeries(const profile::Profile& profile) {
    for (const auto& [path, field] : profile.fields) {
      const bool hidden = std::any_of(request_.sensitive.begin(), request_.sensitive.end(),
                                      [&](const FieldPath& one) { return one.Covers(path); });
      const bool numbers = field.numbers() != 0;
      const auto note = [&](const char* key, Json value) {
        Json* course = series_[path].Find(key);
        if (course == nullptr) course = &series_[path].Set(key, Json::Array());
        course->items().resize(timeline_.items().size());
        course->Push(std::move(value));
      };
      note("filled", detect::Ratio(field.filled(), field.slots));
      note("zero", numbers ? Json(detect::Ratio(field.zeros.count, field.numbers())) : Json());
      note("median", numbers && !hidden ? Json(detect::Quantile(field.SortedNumbers(), 0.5)) : Json());
      note("distinct", field.Distinct());
    }
  }

  Json TakeSeries() {
    Json all = Json::Array();
    for (auto& [path, courses] : series_) {
      for (Json::Member& course : courses.members()) course.value.items().resize(timeline_.items().size());
      all.Push(std::move(courses)).Set("field", path.str());
    }
    return all;
  }

  FileSystem& files_;
  const ScanRequest& request_;
  const std::vector<record::BatchFile> batches_;
  detect::Baseline baseline_;
  detect::Measurer measurer_;
  uint64_t records_ = 0;
  uint64_t unreadable_ = 0;
  std::optional<profile::Problem> first_problem_;
  std::string first_unreadable_;
  Json findings_ = Json::Array();
  Json timeline_ = Json::Array();
  std::map<FieldPath, Json> series_;
  ScanPipeline pipeline_;  // Last, so that its threads end first.
};

}  // namespace

Json Scan(FileSystem& files, const ScanRequest& request) { return Scanner(files, request).Run(); }

}  // namespace weir::service
