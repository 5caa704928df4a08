#include "flow/views.h"

#include "base/error.h"
#include "base/hash.h"
#include "flow/rewrite.h"
#include "record/batch_files.h"
#include "record/expected_schema.h"
#include "record/writer.h"

namespace weir::flow {
namespace {

constexpr size_t kCachedViews = 4096;
constexpr uint64_t kCachedMemoryBytes = 32 << 20;
constexpr uint64_t kCachedDiskBytes = uint64_t{1} << 30;
constexpr size_t kUnreadableShown = 20;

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
  record::ReadOptions read =
      record::WithUsualWrapper(options_.Feed(batch.feed).read, ledger_.feeds.UsualSchema(batch.feed));
  read.pushed = batch.stream;
  return {
      .name = batch.name,
      .read_options = std::move(read),
      .open = [&files = files_, directory = folder_.log(), sequence = batch.sequence,
               location = batch.location] { return log::ReadEntry(files, directory, sequence, location); },
      .sha256 = batch.sha256,
      .records = batch.records};
}

std::unique_ptr<repair::Rows> Views::Repaired(const control::Batch& batch, const Chain& chain) {
  std::unique_ptr<repair::Rows> rows = LandedRows(Raw(batch), ledger_.batches.Strays(batch.sequence));
  for (const repair::Repair& repair : chain) {
    rows = repair.Apply(std::move(rows), {&files_, folder_.programs(batch.sequence)});
  }
  return rows;
}

std::unique_ptr<repair::Rows> Views::Rows(const control::Batch& batch, const Chain& chain) {
  if (chain.empty() || !Raw(batch).Read()->layout().binary()) return Repaired(batch, chain);
  const record::Layout layout = LayoutAfter(batch, chain, WholeLayout(Raw(batch)));
  return layout.binary() ? OnlyFitting(Repaired(batch, chain), layout) : Repaired(batch, chain);
}

record::Layout Views::LayoutAfter(const control::Batch& batch, const Chain& chain, record::Layout layout) {
  if (chain.empty()) return layout;
  const bool from_csv = layout.format == record::Format::kCsv;
  auto relayout = [&](record::Layout changed) {
    for (const repair::Repair& repair : chain) changed = repair.Relayout(std::move(changed));
    return changed;
  };
  if (from_csv || relayout(layout).format == record::Format::kCsv) {
    std::vector<std::string> columns = ColumnsOf(*Repaired(batch, chain));
    if (!columns.empty()) layout.columns = std::move(columns);
  }
  layout = relayout(std::move(layout));
  // A batch that no step touches keeps its schema, so that inspection can name a new change in it.
  if (!layout.binary() || !AnyChanged(*Repaired(batch, chain))) return layout;

  Json usual = ledger_.feeds.UsualSchema(batch.feed);
  for (const control::ApprovedRepair& approved : ledger_.repairs.Of(batch.feed)) {
    if (approved.sha256 == chain.back().sha256() && approved.Covers(batch.from))
      usual = approved.usual_schema;
  }
  return record::UnderExpectedSchema(std::move(layout), options_.Feed(batch.feed).read, usual);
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
  const record::Layout layout = LayoutAfter(batch, chain, landed);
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
    if (row.aside == kUnreadableStream && row.failed && view.misfit.empty()) view.misfit = row.reason;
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
  view.read_options = OptionsToReread(std::move(view.read_options), landed, layout);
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

void RequireAsInspected(const control::Batch& batch, const View& view) {
  if (view.misfit.empty() || view.unreadable_count <= batch.unreadable) return;
  Fail(ErrorCode::kInvalid, "{} would lose records that inspection passed: {}", batch.name, view.misfit);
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
