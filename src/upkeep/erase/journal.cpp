#include "upkeep/erase/journal.h"

#include "base/error.h"
#include "base/hash.h"
#include "log/kafka/messages.h"
#include "record/writer.h"

namespace weir::upkeep {
namespace {

struct Remainder {
  std::shared_ptr<Spool> bytes;
  std::set<uint64_t> removed;
  int64_t unreadable = 0;  // That are left.
  Json messages;           // Their number, for a batch from Kafka.
};

// What a reader makes of a batch, so that a rewrite can be shown to have changed no other record.
std::string ContentDigest(record::Reader& reader, const std::set<uint64_t>& without) {
  Sha256 digest;
  for (record::Record record; reader.Next(record);) {
    if (!without.contains(record.index))
      digest.Write((record.readable() ? reader.Current().Dump() : "?") + "\n");
  }
  return digest.Finish();
}

// A message goes whole, with its key and headers. The others keep their offsets.
Remainder RemainingMessages(FileSystem& files, const config::Options& options, const view::View& raw,
                            const std::set<uint64_t>& removed) {
  Remainder remainder{std::make_shared<Spool>(files, options.state.scratch()), removed};
  const std::unique_ptr<record::Reader> values = raw.Read();
  log::MessageReader messages(raw.open_messages());
  std::string run;
  int64_t count = 0;
  record::Record record;
  for (net::KafkaMessage message; messages.Next(message);) {
    if (message.value && values->Next(record) && removed.contains(record.index)) continue;
    remainder.unreadable += message.value && !record.readable() ? 1 : 0;
    log::AppendMessage(message, run);
    ++count;
  }
  remainder.bytes->Write(run);
  remainder.messages = count;
  return remainder;
}

std::optional<Remainder> WriteRemainder(FileSystem& files, const config::Options& options, view::Views& views,
                                        const BatchMatches& matches, bool keep_unreadable) {
  const view::View raw = views.Raw(matches.batch);
  if (raw.open_messages) return RemainingMessages(files, options, raw, matches.indexes);
  const std::unique_ptr<record::Reader> whole = raw.Read();  // A document's layout is known only at its end.
  record::Record record;
  while (whole->Next(record)) {
  }

  Remainder remainder{std::make_shared<Spool>(files, options.state.scratch()), matches.indexes};
  const std::unique_ptr<record::Writer> writer = record::OpenWriter(*remainder.bytes, whole->layout());
  for (const auto reader = raw.Read(); reader->Next(record);) {
    if (!record.readable() && !keep_unreadable) remainder.removed.insert(record.index);
    if (remainder.removed.contains(record.index)) continue;
    writer->WriteRaw(record.raw);
    remainder.unreadable += record.readable() ? 0 : 1;
  }
  writer->Finish();
  const auto again = record::OpenReader(remainder.bytes->Open(), raw.name, raw.read_options);
  if (ContentDigest(*again, {}) != ContentDigest(*raw.Read(), remainder.removed)) return std::nullopt;
  return remainder;
}

// Where its tail begins once these records are gone. Null unless it is split and that moves.
Json SplitAfter(control::Tables& tables, const control::Batch& batch, const std::set<uint64_t>& removed) {
  const std::optional<uint64_t> record =
      batch.offsets ? std::nullopt : tables.splits.RecordOf(batch.sequence);
  return record ? Json(*record - std::distance(removed.begin(), removed.lower_bound(*record))) : Json();
}

Json StraysAfter(control::Tables& tables, Sequence sequence, const std::set<uint64_t>& removed) {
  Json strays = Json::Array();
  auto earlier = removed.begin();
  uint64_t shift = 0;
  for (const detect::Stray& stray : tables.batches.Strays(sequence)) {
    for (; earlier != removed.end() && *earlier < stray.index; ++earlier) ++shift;
    if (!removed.contains(stray.index))
      strays.Push(Json::Array({stray.index - shift, stray.line, stray.reason}));
  }
  return strays;
}

}  // namespace

void UpdateCatalogue(control::Tables& tables, Sequence sequence, const Json& plan) {
  const Json& messages = plan["messages"];
  tables.batches.NoteErasure(sequence, {plan["sha256"].text(), plan["bytes"].AsInt(), plan["records"].AsInt(),
                                        plan["unreadable"].AsInt(),
                                        messages.is_null() ? std::nullopt : std::optional(messages.AsInt())});
  tables.program_outputs.Forget(sequence);
  tables.batches.ClearStrays(sequence);
  for (const Json& stray : plan["strays"].items()) {
    tables.batches.AddStrays(sequence, {{static_cast<uint64_t>(stray.At(0).AsInt()),
                                         static_cast<uint64_t>(stray.At(1).AsInt()), stray.At(2).text()}});
  }
  if (plan["split"].is_number()) tables.splits.SetRecord(sequence, plan["split"].AsInt());
  // An approval's digest of the old bytes can no longer be met. The batch is delivered all the same.
  tables.evidence.CancelPromisesOf(sequence);
  // Nor can one that an approval on another feed is working out just now.
  tables.feeds.NextEpoch(tables.batches.Get(sequence).feed);
}

PlannedRewrite PlanRewrite(const inspect::Deps& deps, const BatchMatches& matches) {
  const control::Batch& batch = matches.batch;
  std::optional<Remainder> remainder = WriteRemainder(deps.files, deps.options, deps.views, matches, true);
  if (!remainder) remainder = WriteRemainder(deps.files, deps.options, deps.views, matches, false);
  if (!remainder) {
    Fail(ErrorCode::kInvalid,
         "without those records, batch {} of {} would be read differently, so it was left as it is. State "
         "the feed's format and "
         "delimiter under `read:`, then erase again",
         batch.name, batch.feed);
  }
  Sha256 digest;
  const uint64_t bytes = Copy(*remainder->bytes->Open(), digest);
  const Json plan = Json::Object({{"sha256", digest.Finish()},
                                  {"bytes", bytes},
                                  {"records", std::max<int64_t>(batch.records - matches.deliverable, 0)},
                                  {"unreadable", remainder->unreadable},
                                  {"messages", remainder->messages},
                                  {"split", SplitAfter(deps.tables, batch, remainder->removed)},
                                  {"strays", StraysAfter(deps.tables, batch.sequence, remainder->removed)}});

  deps.tables.program_outputs.Forget(batch.sequence);
  if (const std::string outputs = deps.options.state.programs(batch.sequence); deps.files.Stat(outputs)) {
    RemoveTree(deps.files, outputs);
    deps.files.SyncDirectory(DirectoryName(outputs));
  }
  return {remainder->bytes, plan, std::ssize(remainder->removed) - std::ssize(matches.indexes)};
}

int64_t RewriteWithout(const Deps& deps, const BatchMatches& matches) {
  const control::Batch& batch = matches.batch;
  const PlannedRewrite rewrite = PlanRewrite(deps, matches);
  deps.tables.erasure.BeginRewrite({batch.sequence, rewrite.plan});
  std::exception_ptr failure;
  try {
    deps.intake.WithLog(
        [&](log::SegmentLog& log) { log.Replace(batch.sequence, batch.location, *rewrite.bytes->Open()); });
  } catch (const Error&) {
    failure = std::current_exception();
  }
  FinishErasure(deps);
  if (failure) std::rethrow_exception(failure);
  return rewrite.dropped;
}

void FinishErasure(const Deps& deps) {
  for (const control::JournalledRewrite& rewrite : deps.tables.erasure.UnfinishedRewrites()) {
    const control::Batch batch = deps.tables.batches.Get(rewrite.sequence);
    const Json& plan = rewrite.plan;
    deps.intake.WithLog([](log::SegmentLog&) {});  // Reopening the log makes a replacement durable.
    const bool replaced = Sha256Hex(*log::ReadEntry(deps.files, deps.options.state.log(), batch.sequence,
                                                    batch.location)) == plan["sha256"].text();
    deps.tables.database.Transaction([&] {
      if (replaced) UpdateCatalogue(deps.tables, batch.sequence, plan);
      deps.tables.erasure.EndRewrite(batch.sequence);
    });
  }
}

}  // namespace weir::upkeep
