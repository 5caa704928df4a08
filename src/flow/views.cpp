#include "flow/views.h"

#include "base/error.h"
#include "base/hash.h"
#include "record/batch_files.h"
#include "record/writer.h"

namespace weir::flow {
namespace {

constexpr size_t kCachedViews = 4096;
constexpr uint64_t kCachedMemoryBytes = 32 << 20;
constexpr uint64_t kCachedDiskBytes = uint64_t{1} << 30;
constexpr size_t kUnreadableShown = 20;

// The start of every chain: the batch's records, with the unreadable ones and the strays already aside.
class LandedRows final : public repair::Rows {
 public:
  LandedRows(std::unique_ptr<record::Reader> reader, std::vector<detect::Stray> strays)
      : reader_(std::move(reader)), strays_(std::move(strays)) {}

  bool Next(repair::Row& row) override {
    record::Record record;
    if (!reader_->Next(record)) return false;
    row = {.index = record.index, .line = record.line, .raw = std::string(record.raw)};
    if (!record.readable()) {
      row.aside = kUnreadableStream;
      row.reason = record.problem;
      return true;
    }
    row.value = reader_->Current();
    row.from_csv = !reader_->layout().typed();
    if (next_stray_ < strays_.size() && strays_[next_stray_].index == record.index) {
      row.aside = kStrayStream;
      row.reason = strays_[next_stray_++].reason;
    }
    return true;
  }

 private:
  std::unique_ptr<record::Reader> reader_;
  std::vector<detect::Stray> strays_;
  size_t next_stray_ = 0;
};

// A document's last keys are known only at its end.
record::Layout WholeLayout(const View& raw) {
  const std::unique_ptr<record::Reader> reader = raw.Read();
  record::Record record;
  bool more = reader->Next(record);
  while (more && reader->layout().format == record::Format::kJson) more = reader->Next(record);
  return reader->layout();
}

std::vector<std::string> ColumnsOf(repair::Rows& rows) {
  record::ColumnCollector collector;
  for (repair::Row row; rows.Next(row);) {
    if (row.aside.empty()) collector.Add(row.value);
  }
  return collector.columns();
}

bool SameRecordSyntax(const record::Layout& a, const record::Layout& b) {
  return a.format == b.format && a.delimiter == b.delimiter && a.decimal_comma == b.decimal_comma &&
         a.columns == b.columns;
}

bool SameFraming(const record::Layout& a, const record::Layout& b) {
  return a.encoding == b.encoding && a.byte_order_mark == b.byte_order_mark && a.crlf == b.crlf &&
         a.wrapper == b.wrapper && a.compression == b.compression;
}

}  // namespace

Chain Views::ChainFor(const control::Batch& batch) {
  Chain chain;
  for (const control::ApprovedRepair& approved : ledger_.repairs.Of(batch.feed)) {
    if (approved.Covers(batch.from)) chain.push_back(ledger_.repairs.Load(approved.sha256));
  }
  return chain;
}

View Views::Raw(const control::Batch& batch) {
  if (batch.expired) {
    Fail(ErrorCode::kCorrupt, "retention has removed batch {} of {} (number {} in the log)", batch.name,
         batch.feed, batch.sequence.value);
  }
  return {
      .name = batch.name,
      .read_options = options_.Feed(batch.feed).read,
      .open = [&files = files_, directory = folder_.log(), sequence = batch.sequence,
               location = batch.location] { return log::ReadEntry(files, directory, sequence, location); },
      .sha256 = batch.sha256,
      .records = batch.records};
}

std::unique_ptr<repair::Rows> Views::Rows(const control::Batch& batch, const Chain& chain) {
  std::unique_ptr<repair::Rows> rows =
      std::make_unique<LandedRows>(Raw(batch).Read(), ledger_.batches.Strays(batch.sequence));
  for (const repair::Repair& repair : chain)
    rows = repair.Apply(std::move(rows), {&files_, folder_.programs(batch.sequence)});
  return rows;
}

View Views::Get(const control::Batch& batch, const Chain& chain) {
  const size_t strays = ledger_.batches.Strays(batch.sequence).size();
  if (chain.empty() && batch.unreadable == 0 && strays == 0) return Raw(batch);

  std::string key = fmt::format("{} {} {}", batch.sequence.value, batch.sha256, strays);
  for (const repair::Repair& repair : chain) key += repair.sha256();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) return found->second.view;
  }
  const Cached built = Build(batch, chain);
  Remember(key, built);
  return built.view;
}

Views::Cached Views::Build(const control::Batch& batch, const Chain& chain) {
  View view = Raw(batch);
  const record::Layout landed = WholeLayout(view);
  record::Layout layout = landed;
  if (layout.format == record::Format::kCsv && !chain.empty()) {
    if (std::vector<std::string> columns = ColumnsOf(*Rows(batch, chain)); !columns.empty())
      layout.columns = std::move(columns);
  }
  for (const repair::Repair& repair : chain) layout = repair.Relayout(std::move(layout));
  const bool keeps_raw = SameRecordSyntax(landed, layout);

  const auto spool = std::make_shared<Spool>(files_, folder_.scratch());
  const std::unique_ptr<record::Writer> writer = record::OpenWriter(*spool, layout);
  const std::unique_ptr<repair::Rows> rows = Rows(batch, chain);
  view.records = 0;
  view.rewritten = !keeps_raw || !SameFraming(landed, layout);
  for (repair::Row row; rows->Next(row);) {
    view.rewritten |= row.raw.empty() || !row.aside.empty();
    if (row.aside == kUnreadableStream && ++view.unreadable_count <= static_cast<int64_t>(kUnreadableShown)) {
      view.unreadable.push_back({row.index, row.line, row.reason});
    }
    if (!row.aside.empty()) continue;
    ++view.records;
    if (keeps_raw && !row.raw.empty()) {
      writer->WriteRaw(row.raw);
    } else {
      writer->Write(row.value);
    }
  }
  writer->Finish();
  if (!view.rewritten) return {view, nullptr};

  view.open = [spool] { return spool->Open(); };
  view.sha256 = Sha256Hex(*view.open());
  if (layout.format != landed.format)
    view.name = fmt::format("{}.{}", record::Stem(view.name), Name(layout.format));
  view.read_options.format = layout.format;
  view.read_options.encoding = layout.encoding;
  view.read_options.delimiter = layout.delimiter;
  if (layout.wrapper != landed.wrapper) view.read_options.wrapper.reset();
  return {view, spool};
}

void Views::Remember(const std::string& key, const Cached& cached) {
  const std::scoped_lock lock(mutex_);
  if (!cache_.emplace(key, cached).second) return;
  oldest_first_.push_back(key);
  if (cached.spool) {
    memory_bytes_ += cached.spool->memory_bytes();
    disk_bytes_ += cached.spool->disk_bytes();
  }
  while (cache_.size() > 1 && (cache_.size() > kCachedViews || memory_bytes_ > kCachedMemoryBytes ||
                               disk_bytes_ > kCachedDiskBytes)) {
    const auto oldest = cache_.find(oldest_first_.front());
    if (const std::shared_ptr<Spool>& spool = oldest->second.spool) {
      memory_bytes_ -= spool->memory_bytes();
      disk_bytes_ -= spool->disk_bytes();
    }
    cache_.erase(oldest);
    oldest_first_.pop_front();
  }
}

void Views::ClearCache() {
  const std::scoped_lock lock(mutex_);
  cache_.clear();
  oldest_first_.clear();
  memory_bytes_ = disk_bytes_ = 0;
}

detect::BatchRef RefOf(const control::Batch& batch, const View& view) {
  return {.sequence = batch.from,
          .name = batch.name,
          .date = batch.stream ? std::nullopt : record::DateInName(batch.name),
          .arrived = batch.arrived,
          .stream = batch.stream,
          .unreadable_count = static_cast<uint64_t>(view.unreadable_count),
          .unreadable = view.unreadable};
}

}  // namespace weir::flow
