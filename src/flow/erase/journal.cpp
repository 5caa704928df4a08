#include "flow/erase/journal.h"

#include "base/error.h"
#include "base/hash.h"
#include "flow/cluster/program_outputs.h"
#include "log/messages.h"
#include "record/writer.h"

namespace weir::flow {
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
Remainder RemainingMessages(Engine& engine, const View& raw, const std::set<uint64_t>& removed) {
  Remainder remainder{std::make_shared<Spool>(engine.files, engine.folder.scratch()), removed};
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

std::optional<Remainder> WriteRemainder(Engine& engine, const BatchMatches& matches, bool keep_unreadable) {
  const View raw = engine.views.Raw(matches.batch);
  if (raw.open_messages) return RemainingMessages(engine, raw, matches.indexes);
  const std::unique_ptr<record::Reader> whole = raw.Read();  // A document's layout is known only at its end.
  record::Record record;
  while (whole->Next(record)) {
  }

  Remainder remainder{std::make_shared<Spool>(engine.files, engine.folder.scratch()), matches.indexes};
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

Json StraysAfter(Engine& engine, Sequence sequence, const std::set<uint64_t>& removed) {
  Json strays = Json::Array();
  auto earlier = removed.begin();
  uint64_t shift = 0;
  for (const detect::Stray& stray : engine.ledger.batches.Strays(sequence)) {
    for (; earlier != removed.end() && *earlier < stray.index; ++earlier) ++shift;
    if (!removed.contains(stray.index))
      strays.Push(Json::Array({stray.index - shift, stray.line, stray.reason}));
  }
  return strays;
}

}  // namespace

void UpdateCatalogue(Engine& engine, Sequence sequence, const Json& plan) {
  store::Database& database = engine.ledger.database;
  database.Execute(
      "UPDATE batches SET landed_sha256 = coalesce(landed_sha256, sha256), sha256 = ?, bytes = ?, records = "
      "?, unreadable = ? "
      "WHERE sequence = ?",
      {plan["sha256"].text(), plan["bytes"].AsInt(), plan["records"].AsInt(), plan["unreadable"].AsInt(),
       sequence});
  if (!plan["messages"].is_null())
    database.Execute("UPDATE batches SET messages = ? WHERE sequence = ?",
                     {plan["messages"].AsInt(), sequence});
  ForgetSharedOutputs(database, sequence);
  database.Execute("DELETE FROM strays WHERE sequence = ?", {sequence});
  for (const Json& stray : plan["strays"].items()) {
    engine.ledger.batches.AddStrays(
        sequence, {{static_cast<uint64_t>(stray.At(0).AsInt()), static_cast<uint64_t>(stray.At(1).AsInt()),
                    stray.At(2).text()}});
  }
  // An approval's digest of the old bytes can no longer be met. The batch is delivered all the same.
  database.Execute("DELETE FROM owed WHERE sequence = ? AND delivered_records IS NULL", {sequence});
}

PlannedRewrite PlanRewrite(Engine& engine, const BatchMatches& matches) {
  const control::Batch& batch = matches.batch;
  std::optional<Remainder> remainder = WriteRemainder(engine, matches, true);
  if (!remainder) remainder = WriteRemainder(engine, matches, false);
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
                                  {"strays", StraysAfter(engine, batch.sequence, remainder->removed)}});

  ForgetSharedOutputs(engine.ledger.database, batch.sequence);
  if (const std::string outputs = engine.folder.programs(batch.sequence); engine.files.Stat(outputs)) {
    RemoveTree(engine.files, outputs);
    engine.files.SyncDirectory(DirectoryName(outputs));
  }
  return {remainder->bytes, plan, std::ssize(remainder->removed) - std::ssize(matches.indexes)};
}

int64_t RewriteWithout(Engine& engine, const BatchMatches& matches) {
  const control::Batch& batch = matches.batch;
  const PlannedRewrite rewrite = PlanRewrite(engine, matches);
  engine.ledger.database.Execute("INSERT INTO erasure_journal VALUES (?, ?)",
                                 {batch.sequence, rewrite.plan.Dump()});
  std::exception_ptr failure;
  try {
    engine.intake.WithLog(
        [&](log::Log& log) { log.Replace(batch.sequence, batch.location, *rewrite.bytes->Open()); });
  } catch (const Error&) {
    failure = std::current_exception();
  }
  FinishErasure(engine);
  if (failure) std::rethrow_exception(failure);
  return rewrite.dropped;
}

void FinishErasure(Engine& engine) {
  store::Database& database = engine.ledger.database;
  for (const store::Row& row : database.Query("SELECT sequence, plan FROM erasure_journal")) {
    const control::Batch batch = engine.ledger.batches.Get(Sequence{row[0].integer()});
    const Json plan = row[1].json();
    engine.intake.WithLog([](log::Log&) {});  // Reopening the log makes a replacement durable.
    const bool replaced = Sha256Hex(*log::ReadEntry(engine.files, engine.folder.log(), batch.sequence,
                                                    batch.location)) == plan["sha256"].text();
    database.Transaction([&] {
      if (replaced) UpdateCatalogue(engine, batch.sequence, plan);
      database.Execute("DELETE FROM erasure_journal WHERE sequence = ?", {batch.sequence});
    });
  }
}

}  // namespace weir::flow
