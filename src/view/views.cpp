#include "view/views.h"

#include <algorithm>

#include "base/background_sink.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "cluster/program_outputs.h"
#include "log/kafka/messages.h"
#include "record/batch_files.h"
#include "record/expected_schema.h"
#include "record/values.h"
#include "record/writer.h"
#include "view/message_rewriter.h"
#include "view/rewrite.h"

namespace weir::view {
namespace {

constexpr size_t kCachedViews = 4096;
constexpr uint64_t kCachedMemoryBytes = 32 << 20;
constexpr uint64_t kCachedDiskBytes = uint64_t{1} << 30;
constexpr size_t kUnreadableShown = 20;

bool AllFit(std::unique_ptr<repair::Rows> rows, const record::Layout& layout) {
  rows = OnlyFitting(std::move(rows), layout);
  for (repair::Row row; rows->Next(row);) {
    if (row.aside == kUnreadableStream && row.failed) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<record::Reader> View::Read() const {
  if (open_messages) return log::ReadValues(open_messages(), read_options, first_offset);
  return record::OpenReader(open(), name, read_options);
}

std::string View::MeasureSha256() const { return Sha256Hex(*(open_messages ? open_messages() : open())); }

void View::SetMessages(std::function<std::unique_ptr<ByteSource>()> messages) {
  read_options = record::AsValues(std::move(read_options));
  open = [messages, read = read_options] { return StringSource(log::ValuesAsFile(messages(), read)); };
  open_messages = std::move(messages);
}

Chain Views::ChainFor(const control::Batch& batch) {
  ReadingNotes notes(tables_);
  return ChainFor(batch, notes);
}

View Views::Raw(const control::Batch& batch) {
  ReadingNotes notes(tables_);
  return Raw(batch, notes);
}

View Views::Get(const control::Batch& batch, const Chain& chain, Part part) {
  ReadingNotes notes(tables_);
  return Get(batch, chain, notes, part);
}

Chain Views::ChainFor(const control::Batch& batch, ReadingNotes& notes) {
  Chain chain;
  for (const control::ApprovedRepair& approved : notes.Repairs(batch.feed)) {
    if (approved.Covers(batch.from)) chain.push_back(tables_.repairs.Load(approved.sha256));
  }
  return chain;
}

View Views::Raw(const control::Batch& batch, ReadingNotes& notes) {
  if (!batch.readable()) {
    Fail(ErrorCode::kCorrupt, "retention has removed batch {} of {} (number {} in the log)", batch.name,
         batch.feed, batch.sequence.value);
  }
  record::ReadOptions read =
      record::WithUsualWrapper(options_.Feed(batch.feed).read, notes.UsualSchema(batch.feed));
  if (!batch.offsets)
    read = record::AsFormerlyRead(std::move(read), notes.FormerReading(batch.feed), batch.sequence);
  read.pushed = batch.stream;
  read.scratch = folder_.scratch();
  View view{.name = batch.name,
            .read_options = std::move(read),
            .open = [&originals = originals_, batch] { return originals.Open(batch); },
            .sha256 = batch.sha256,
            .records = batch.records};
  if (batch.offsets) {
    view.SetMessages(view.open);
    view.first_offset = batch.offsets->first;
  }
  return view;
}

std::unique_ptr<repair::Rows> Views::Repaired(const control::Batch& batch, const Chain& chain) {
  const std::vector<detect::Stray> strays = tables_.batches.Strays(batch.sequence);
  const auto apply = [&] {
    std::unique_ptr<repair::Rows> rows = LandedRows(Raw(batch), strays);
    for (const repair::Repair& repair : chain)
      rows = repair.Apply(std::move(rows), {&files_, folder_.programs(batch.sequence)});
    return rows;
  };
  const auto runs_program = [](const repair::Repair& repair) { return !repair.programs().empty(); };
  if (batch.in_topic && tables_.database.shared() && std::ranges::any_of(chain, runs_program)) {
    std::string input = fmt::format("{} {}", batch.sha256, strays.size());
    for (const repair::Repair& repair : chain) input += repair.sha256();
    cluster::ShareProgramOutputs(files_, folder_, tables_, batch.sequence, Sha256Hex(input), [&] {
      repair::Row row;
      for (const auto rows = apply(); rows->Next(row);) {
      }
    });
  }
  return apply();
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

  // The names that came with the batch have their place in its own schema.
  if (std::ranges::any_of(chain, &repair::Repair::keeps_new_names) && AllFit(Repaired(batch, chain), layout))
    return layout;

  Json usual = tables_.feeds.UsualSchema(batch.feed);
  for (const control::ApprovedRepair& approved : tables_.repairs.Of(batch.feed)) {
    if (approved.Covers(batch.from) && tables_.repairs.IsFrom(chain.back(), approved))
      usual = approved.usual_schema;
  }
  return record::UnderExpectedSchema(std::move(layout), options_.Feed(batch.feed).read, usual);
}

View Views::Get(const control::Batch& batch, const Chain& chain, ReadingNotes& notes, Part part) {
  const size_t strays = notes.CountStrays(batch.sequence);
  if (chain.empty() && batch.unreadable == 0 && strays == 0 && part.whole()) return Raw(batch, notes);

  // A batch from Kafka is repaired before it has a sequence, and its bytes hold its offsets.
  std::string key =
      fmt::format("{} {} {} {}", batch.feed, batch.offsets ? 0 : batch.sequence.value, batch.sha256, strays);
  for (const repair::Repair& repair : chain) key += repair.sha256();
  if (!part.whole()) key += fmt::format(" {}{}", part.head() ? '<' : '>', part.first_of_tail);
  std::optional<View> cached;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) {
      found->second.used = std::chrono::steady_clock::now();
      cached = found->second.view;
    }
  }
  if (cached && !cached->rewritten) {
    View raw = Raw(batch, notes);  // Where its bytes are may have changed.
    raw.records = cached->records;
    return raw;
  }
  if (cached) return *cached;
  const std::shared_lock building(Building(batch.feed));
  const Cached built = Build(batch, chain, part);
  Remember(key, built);
  return built.view;
}

Views::Cached Views::Build(const control::Batch& batch, const Chain& chain, Part part) {
  View view = Raw(batch);
  const record::Layout landed = WholeLayout(view);
  record::Layout layout = LayoutAfter(batch, chain, landed);
  // A message holds one record, so a repair's layout for files means nothing to it.
  if (batch.offsets && !layout.binary()) layout = {.framing = landed.framing};
  const bool keeps_raw = SameRecordSyntax(landed, layout);

  const auto spool = std::make_shared<Spool>(files_, folder_.scratch());
  Sha256 digest;
  TeeSink kept(*spool, digest);
  BackgroundSink out(kept);
  const std::unique_ptr<record::Writer> writer = batch.offsets ? nullptr : record::OpenWriter(out, layout);
  std::optional<MessageRewriter> messages;
  if (batch.offsets) messages.emplace(view, layout, keeps_raw, part);
  const std::unique_ptr<NarrowRows> narrow =
      keeps_raw ? NarrowRows::Open(view, tables_.batches.Strays(batch.sequence), chain) : nullptr;
  const std::unique_ptr<repair::Rows> whole = narrow ? nullptr : Rows(batch, chain);
  repair::Rows& rows = narrow ? *narrow : *whole;
  view.records = 0;
  view.rewritten = !part.whole() || !keeps_raw || !SameFraming(landed, layout);
  for (repair::Row row; rows.Next(row);) {
    if (!part.Has(RecordNumber(batch, row))) continue;
    view.rewritten |= row.raw.empty() || !row.aside.empty();
    if (row.aside == kUnreadableStream && ++view.unreadable_count <= static_cast<int64_t>(kUnreadableShown)) {
      view.unreadable.push_back({row.index, row.line, row.reason});
    }
    if (row.aside == kUnreadableStream && row.failed && view.misfit.empty()) view.misfit = row.reason;
    if (!row.aside.empty()) continue;
    ++view.records;
    const bool as_it_came = keeps_raw && !row.raw.empty();
    if (narrow && !as_it_came) {
      messages ? messages->Put(row.line, narrow->Text(row)) : writer->WriteRaw(narrow->Text(row));
    } else if (messages) {
      messages->Put(row);
    } else if (as_it_came) {
      writer->WriteRaw(row.raw);
    } else {
      writer->Write(row.value);
    }
  }
  if (messages) {
    kept.Write(messages->Finish());
  } else {
    writer->Finish();
  }
  out.Finish();
  if (!view.rewritten) return {view, nullptr};

  view.open = [spool] { return spool->Open(); };
  view.sha256 = digest.Finish();
  if (layout.format != landed.format)
    view.name = fmt::format("{}.{}", record::Stem(view.name), Name(layout.format));
  view.read_options = OptionsToReread(std::move(view.read_options), landed, layout);
  if (messages) view.SetMessages(view.open);
  return {view, spool};
}

void Views::Remember(const std::string& key, Cached cached) {
  cached.used = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (!cache_.emplace(key, cached).second) return;
  oldest_first_.push_back(key);
  if (cached.spool) {
    memory_bytes_ += cached.spool->memory_bytes();
    disk_bytes_ += cached.spool->disk_bytes();
  }
  while (cache_.size() > 1 && (cache_.size() > kCachedViews || memory_bytes_ > kCachedMemoryBytes ||
                               disk_bytes_ > kCachedDiskBytes)) {
    Forget(oldest_first_.front());
    oldest_first_.pop_front();
  }
}

void Views::Forget(const std::string& key) {
  const auto forgotten = cache_.extract(key);
  if (const std::shared_ptr<Spool>& spool = forgotten.mapped().spool) {
    memory_bytes_ -= spool->memory_bytes();
    disk_bytes_ -= spool->disk_bytes();
  }
}

void Views::ForgetIdle(Duration idle) {
  const auto since = std::chrono::steady_clock::now() - idle;
  const std::scoped_lock lock(mutex_);
  std::erase_if(oldest_first_, [&](const std::string& key) {
    if (cache_.at(key).used > since) return false;
    Forget(key);
    return true;
  });
}

uint64_t Views::cached_bytes() {
  const std::scoped_lock lock(mutex_);
  return memory_bytes_ + disk_bytes_;
}

std::shared_mutex& Views::Building(const std::string& feed) {
  const std::scoped_lock lock(mutex_);
  return building_[feed];
}

void Views::ForgetErased(const std::string& feed, const std::vector<Sequence>& batches) {
  const std::scoped_lock alone(Building(feed));
  for (const Sequence batch : batches) {
    if (!files_.Stat(folder_.programs(batch))) continue;
    RemoveTree(files_, folder_.programs(batch));
    files_.SyncDirectory(DirectoryName(folder_.programs(batch)));
  }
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
          .partition = batch.offsets ? batch.offsets->partition : -1,
          .unreadable_count = static_cast<uint64_t>(view.unreadable_count),
          .unreadable = view.unreadable};
}

}  // namespace weir::view
