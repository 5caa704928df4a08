#include "service/scan.h"

#include <algorithm>
#include <bit>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "detect/baseline.h"
#include "detect/measurer.h"
#include "detect/statistics.h"
#include "inspect/charts/point.h"
#include "record/batch_files.h"
#include "service/kept_pipe.h"
#include "service/scan_days.h"
#include "service/scan_pipeline.h"

namespace weir::service {
namespace {

// Windows start small, so that a short file has enough of them to compare, and grow with the file.
constexpr uint64_t kFirstWindowRecords = 25;
constexpr uint64_t kSmallWindowRecords = 200;
constexpr uint64_t kLargestWindowRecords = 16384;
constexpr uint64_t kLargestWindowBytes = 4 << 20;
constexpr uint64_t kWindowsBehind = 8;
constexpr size_t kLengthOfDate = 10;

// What the readers of later files assume is settled at fixed places, so that threads cannot change it.
bool SettlesBefore(size_t file) {
  constexpr size_t kFilesBetweenSettlements = 64;
  return std::has_single_bit(file) || file % kFilesBetweenSettlements == 0;
}

uint64_t WindowAfter(uint64_t records) {
  return std::clamp(records / kWindowsBehind, std::clamp(records, kFirstWindowRecords, kSmallWindowRecords),
                    kLargestWindowRecords);
}

using OpenInput = std::function<std::unique_ptr<record::Reader>()>;

// Reads once, in one of three ways, and then gives its result.
class Scanner {
 public:
  Scanner(const ScanRequest& request, const std::vector<record::BatchFile>& batches)
      : request_(request),
        batches_(batches),
        baseline_({.sensitive = request.sensitive}),
        pipeline_(request.threads) {}

  // A file may be a pipe, so none is measured again. The baseline folds the maps that a reader did not know.
  void ReadBatches(FileSystem& files) {
    record::ReadOptions options = request_.read;
    Assumed assumed;
    for (size_t i = 0; i < batches_.size(); ++i) {
      if (SettlesBefore(i)) {
        pipeline_.Finish();
        options.usual_wrapper = baseline_.UsualWrapper();
        assumed = baseline_.assumptions();
      }
      pipeline_.Add(
          [this, &files, i, options, assumed] {
            return MeasureAhead(*record::ReadBatchFile(files, batches_[i], options), assumed);
          },
          [this, i](detect::Measurement measurement) { Take({.file = i}, std::move(measurement)); });
    }
    pipeline_.Finish();
  }

  // While `can_open`, it looks for a field that dates the records. It stops early if they are in its order.
  std::optional<Dating> ReadInWindows(const OpenInput& open, const std::function<bool()>& can_open) {
    const std::unique_ptr<record::Reader> reader = open();
    DatingFinder finder(request_.time);
    std::optional<Dating> dating;
    const auto take = [&](detect::Measurement measurement) {
      if (dating) return;
      finder.Add(measurement.profile);
      if (can_open()) dating = finder.InOrder();
      Take({.partial = true}, std::move(measurement));
    };
    const Assumed assumed = baseline_.assumptions();
    detect::Measurement window = measurer_.Measure(*reader, assumed, kFirstWindowRecords);
    const uint64_t record_bytes =
        std::max<uint64_t>(window.profile.bytes / std::max<uint64_t>(window.profile.records, 1), 1) + 1;
    for (; window.profile.records + window.profile.unreadable != 0;
         window = measurer_.Measure(*reader, assumed, WindowAfter(records_))) {
      take(std::move(window));
      if (reader->splittable() || dating) break;
    }
    record::Chunk chunk;
    for (uint64_t records = kFirstWindowRecords;
         !dating && reader->splittable() &&
         reader->NextChunk(chunk, std::min(WindowAfter(records) * record_bytes, kLargestWindowBytes));
         records += WindowAfter(records)) {
      const std::shared_ptr<record::Reader> part = reader->OpenChunk(std::move(chunk));
      pipeline_.Add([this, part, assumed] { return MeasureAhead(*part, assumed); }, take);
      chunk = {};
    }
    pipeline_.Finish();
    return dating || !can_open() ? dating : finder.AtEnd();
  }

  bool ReadDays(const Dating& dating, const OpenInput& open, const std::function<bool()>& can_open) {
    dated_by_ = dating.field;
    return ReadByDay(dating, {.open = open,
                              .can_open = can_open,
                              .assume = [this] { return baseline_.assumptions(); },
                              .take =
                                  [this](Time day, detect::Measurement measurement, bool whole) {
                                    Take({.partial = !whole, .day = day}, std::move(measurement));
                                  }});
  }

  Json Result() {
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
      if (check.text() != "cadence" && (check.text() != "volume" || batches_.size() > 1 || dated_by_))
        learning.Push(check);
    }
    result.Set("knowledge", known["knowledge"]);
    if (dated_by_) result.Set("dated_by", dated_by_->str());
    result.Set("findings", std::move(findings_));
    if (request_.series) result.Set("series", TakeSeries());
    result.Set("timeline", std::move(timeline_));
    return result;
  }

 private:
  using Assumed = std::shared_ptr<const detect::Assumptions>;

  struct Place {
    size_t file = 0;
    bool partial = false;  // Its size means nothing: a window, or a day that the file may have a part of.
    std::optional<Time> day;
  };

  // Sorts the samples too, while it is still on a thread of its own.
  detect::Measurement MeasureAhead(record::Reader& reader, const Assumed& assumed) {
    detect::Measurement measurement = measurer_.Measure(reader, assumed);
    for (const auto& entry : measurement.profile.fields) entry.second.SortedNumbers();
    return measurement;
  }

  void Take(const Place& place, detect::Measurement measurement) {
    const record::BatchFile& file = batches_[place.file];
    const bool window = place.partial && !place.day;
    const uint64_t line = measurement.profile.first_line;
    if (!first_problem_ && !measurement.profile.problems.empty()) {
      first_problem_ = measurement.profile.problems.front();
      first_unreadable_ = file.path;
    }
    const detect::BatchRef batch{
        .name = place.day ? FormatTime(*place.day).substr(0, kLengthOfDate) : file.name,
        .date = place.day ? place.day : file.date};
    const detect::Inspection inspection = place.partial ? baseline_.LearnWindow(batch, std::move(measurement))
                                                        : baseline_.Learn(batch, std::move(measurement));
    records_ += inspection.records;
    unreadable_ += inspection.unreadable;
    for (const detect::Finding& finding : inspection.findings) {
      Json& json = findings_.Push(ToJson(finding));
      if (window && finding.line == 0 && line != 0) json.Set("line", line);
      if (place.day) {
        json.Set("period", finding.batch);
        json.Set("batch", file.name);
      }
      json.Set("path", file.path);
      json.Set("at", timeline_.items().size());
    }
    if (request_.series) NoteSeries(*inspection.profile);
    timeline_.Push(Json::Object({{"name", file.name},
                                 {"path", file.path},
                                 {"time", batch.date ? Json(FormatTime(*batch.date)) : Json()},
                                 {"line", window ? line : 0},
                                 {"records", inspection.records}}));
    if (request_.progress)
      request_.progress({batches_.size() == 1 ? 0 : place.file + 1, batches_.size(), records_, file.name});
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
      Json forms = Json::Object();
      for (const inspect::FormCount& form : inspect::FormsOf(field))
        forms.Set(form.form, detect::Ratio(form.count, field.filled()));
      note("forms", std::move(forms));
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

  const ScanRequest& request_;
  const std::vector<record::BatchFile>& batches_;
  std::optional<FieldPath> dated_by_;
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

Json ScanOneInput(const ScanRequest& request, const std::vector<record::BatchFile>& one,
                  const OpenInput& open, const std::function<bool()>& can_open) {
  std::optional<Scanner> windows(std::in_place, request, one);
  const std::optional<Dating> dating = windows->ReadInWindows(open, can_open);
  if (!dating) return windows->Result();
  if (Scanner days(request, one); days.ReadDays(*dating, open, can_open)) return days.Result();
  if (dating->in_order) windows.emplace(request, one).ReadInWindows(open, [] { return false; });
  return windows->Result();
}

Json ScanOneFile(FileSystem& files, const ScanRequest& request, const std::vector<record::BatchFile>& one) {
  const record::BatchFile& file = one[0];
  if (record::CanReadTwice(files, file)) {
    return ScanOneInput(
        request, one, [&] { return record::ReadBatchFile(files, file, request.read); }, [] { return true; });
  }
  KeptPipe pipe(record::OpenBatchFile(files, file));
  return ScanOneInput(
      request, one, [&] { return record::OpenReader(pipe.Open(), file.name, request.read); },
      [&] { return pipe.whole(); });
}

Json ScanTable(FileSystem& files, ScanRequest request) {
  const table::Exported exported = table::ExportFiles(*request.table, /*by_day=*/false, "");
  if (request.time) request.time = FieldPath().Key(exported.column);
  Json result = ScanOneFile(files, request, exported.files);
  result.Set("table", request.table->table);
  result.Set("undated", exported.left_out);
  return result;
}

}  // namespace

Json Scan(FileSystem& files, const ScanRequest& request) {
  if (request.table) return ScanTable(files, request);
  if (request.open)
    return ScanOneInput(request, {{request.paths[0], request.paths[0]}}, request.open, [] { return false; });
  const std::vector<record::BatchFile> batches = record::ListBatchFiles(files, request.paths);
  if (batches.empty())
    Fail(ErrorCode::kNotFound, "there are no files to scan in {}", ListInWords(request.paths));
  if (batches.size() == 1) return ScanOneFile(files, request, batches);
  if (request.time)
    Fail(ErrorCode::kInvalid, "--time goes with one file or table; each of these {} is a batch",
         batches.size());
  Scanner scanner(request, batches);
  scanner.ReadBatches(files);
  return scanner.Result();
}

}  // namespace weir::service
