#include "sources/kafka/producer.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/spool.h"
#include "base/text.h"
#include "config/topic_options.h"
#include "ingest/batch_names.h"
#include "net/kafka/admin.h"
#include "net/kafka/producer.h"
#include "record/values.h"

namespace weir::sources {
namespace {

int64_t CountOrRefuse(record::Reader& reader, const config::FeedOptions& feed, const std::string& name) {
  int64_t records = 0;
  for (record::Record record; reader.Next(record); ++records) {
    if (record.readable()) continue;
    Fail(ErrorCode::kInvalid,
         "line {} of {} cannot be read: {}. Nothing was sent to the topic {}; mend it and send it again",
         record.line, name, record.problem, feed.topic->topic);
  }
  const bool wants_binary = record::AsValues(feed.read).format != record::Format::kJsonLines;
  if (records > 0 && reader.layout().binary() && !wants_binary) {
    Fail(ErrorCode::kInvalid, "{} is {}, and the messages of {} are JSON; nothing was sent", name,
         Name(reader.layout().format), feed.topic->topic);
  }
  return records;
}

// Each transaction commits what it carries to this group, as the metadata of an offset.
std::string IngestGroupOf(const config::FeedOptions& feed) {
  return fmt::format("{}.ingest.{}", feed.topic->connection.prefix, feed.name);
}

}  // namespace

struct TopicProducer::Outlet {
  std::mutex mutex;
  std::unique_ptr<net::KafkaAdmin> admin;
  std::unique_ptr<net::KafkaProducer> producer;
  bool settled = false;  // The control state knows of this producer's last transaction, and all before.
};

TopicProducer::TopicProducer(FileSystem& files, const config::Options& options, control::Tables& tables)
    : files_(files), options_(options), tables_(tables) {
  for (const config::FeedOptions& feed : options.feeds) outlets_[feed.name] = std::make_unique<Outlet>();
}

TopicProducer::~TopicProducer() = default;

void TopicProducer::WithOutlet(const config::FeedOptions& feed, const std::function<void(Outlet&)>& work) {
  const config::TopicOptions& topic = *feed.topic;
  Outlet& outlet = *outlets_.at(feed.name);
  const std::scoped_lock lock(outlet.mutex);
  try {
    if (!outlet.producer) {
      outlet.settled = false;
      outlet.admin = std::make_unique<net::KafkaAdmin>(topic.connection);
      outlet.admin->Partitions(topic.topic);  // A producer might create it.
      // The same after a restart, so that what a crash left open is aborted at once.
      const uint64_t worker = Hash64(config::ThisHost() + options_.state.root);
      outlet.producer = std::make_unique<net::KafkaProducer>(
          topic.connection, fmt::format("{}.{:016x}", IngestGroupOf(feed), worker));
    }
    work(outlet);
  } catch (const Error& error) {
    try {
      if (outlet.producer) outlet.producer->Abort();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next producer or the broker aborts it.
    }
    outlet.producer.reset();
    Fail(ErrorCode::kUnavailable, "{}", error.what());
  }
}

// Weir may have stopped, or lost the answer, between Kafka's commit and its own.
void TopicProducer::TakeInLastCommit(const config::FeedOptions& feed) {
  WithOutlet(feed, [&](Outlet& outlet) {
    if (outlet.settled && !tables_.database.shared()) return;
    const std::string last = outlet.admin->Committed(IngestGroupOf(feed), feed.topic->topic, {0})[0].metadata;
    const Json sent = last.starts_with("{\"weir\":") ? Json::Parse(last) : Json();
    if (!sent.is_null() && !tables_.topics.Produced(feed.name, sent["known_as"].text()))
      tables_.topics.AddProduced(feed.name, sent["known_as"].text(), sent["sha256"].text());
    outlet.settled = true;
  });
}

void TopicProducer::Produce(const config::FeedOptions& feed, record::Reader& reader,
                            const std::string& known_as, const std::string& sha256) {
  const std::string& topic = feed.topic->topic;
  WithOutlet(feed, [&](Outlet& outlet) {
    std::string json;
    for (record::Record record; reader.Next(record);) {
      const bool typed = reader.layout().typed();
      if (!typed) json = reader.Current().Dump();
      outlet.producer->Send(topic, {.partition = 0, .value = typed ? record.raw : json});
    }
    if (known_as.empty()) return outlet.producer->Commit();
    const Json sent = Json::Object({{"weir", 1}, {"known_as", known_as}, {"sha256", sha256}});
    outlet.producer->SendPositions(IngestGroupOf(feed), topic, {{0, {.metadata = sent.Dump()}}});
    outlet.producer->Commit();
    tables_.topics.AddProduced(feed.name, known_as, sha256);
  });
}

Produced TopicProducer::Send(const ingest::Arrival& arrival) {
  const config::FeedOptions& feed = options_.Feed(arrival.feed);
  if (!arrival.replaces.empty()) {
    Fail(ErrorCode::kRefused,
         "a resend cannot take the place of Kafka messages, and nothing was sent. Repair them instead, or "
         "have the "
         "producer write corrected messages to {} and `weir accept` the incident",
         feed.topic->topic);
  }
  if (!arrival.name.empty()) ingest::CheckBatchName(arrival.name);
  const auto spool = std::make_shared<Spool>(files_, options_.state.scratch());
  Copy(*arrival.bytes, *spool);
  Produced produced{.name = arrival.name.empty() ? "the request" : arrival.name,
                    .sha256 = Sha256Hex(*spool->Open())};

  const bool keyed = !arrival.idempotency_key.empty();
  const std::string known_as = keyed ? "key/" + arrival.idempotency_key : arrival.name;
  std::unique_lock<store::Lock> alone;
  if (!known_as.empty()) {
    alone = std::unique_lock(tables_.database.NamedLock("produce " + feed.name));
    std::optional<std::string> before = tables_.topics.Produced(feed.name, known_as);
    if (!before) {
      TakeInLastCommit(feed);
      before = tables_.topics.Produced(feed.name, known_as);
    }
    produced.repeated = before == produced.sha256;
    if (produced.repeated) return produced;
    if (before && keyed)
      Fail(ErrorCode::kRefused,
           "this Idempotency-Key sent other bytes, so these were not sent. Use a new key for new records");
    if (before) {
      Fail(ErrorCode::kInvalid,
           "{} has had a file named {}, with other bytes; nothing was sent. Give this one another name with "
           "--name",
           feed.name, arrival.name);
    }
  }

  record::ReadOptions read = feed.read;
  read.pushed = arrival.stream;
  const auto open = [&] { return record::OpenReader(spool->Open(), arrival.name + arrival.extension, read); };
  produced.records = CountOrRefuse(*open(), feed, produced.name);
  if (produced.records > 0) {
    Produce(feed, *open(), known_as, produced.sha256);
  } else if (!known_as.empty()) {
    tables_.topics.AddProduced(feed.name, known_as, produced.sha256);
  }
  return produced;
}

}  // namespace weir::sources
