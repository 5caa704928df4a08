#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file_system.h"
#include "base/setting.h"
#include "net/bucket/location.h"
#include "record/batch_files.h"

namespace weir::sources {

// Where a source puts what it fetches, and what it remembers between runs.
class SourceIntake {
 public:
  virtual ~SourceIntake() = default;

  virtual Json State() = 0;  // Null at first.
  virtual void Save(const Json& state) = 0;
  // Durable on return, together with `state` unless that is null. The same name and bytes land once.
  // Other bytes under a known name throw Error(kInvalid).
  virtual void Land(const std::string& name, ByteSource& bytes, const Json& state) = 0;
};

// Something that a person should know, though the run went through.
struct SourceNotice {
  std::string subject;  // Tells it from the source's other notices.
  std::string message;
};

// The source asked not to be called for a while.
class SourceThrottled : public Error {
 public:
  SourceThrottled(const std::string& message, Duration wait)
      : Error(ErrorCode::kUnavailable, message), wait_(wait) {}
  Duration wait() const { return wait_; }

 private:
  Duration wait_;
};

struct SourceContext {
  FileSystem& files;
  const Clock& clock;
  std::string folder;      // The configuration's.
  std::string spool_path;  // A batch is gathered in files of this prefix, and lands only once it is whole.
  record::ReadOptions read;
  const std::atomic<bool>* cancel = nullptr;

  const std::string& PrepareSpool() const;  // Makes the folder of `spool_path`, and returns that path.
};

// Where a feed's batches are fetched from. Making one opens nothing, and one is made for each run, so what
// it must remember goes in the intake's state. Only Fetch is a must.
class Source {
 public:
  virtual ~Source() = default;

  // Runs once, and returns the notices that hold now. A failure throws an Error that quotes no secret, and
  // lands no part of a batch.
  virtual std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const = 0;
  // For `doctor`: tries the source, lands nothing, and says what it found; nothing if it cannot be tried.
  virtual std::optional<std::string> Check(const SourceContext& /*context*/) const { return {}; }
  // For `learn` without paths: batches of the past, in order. `time` is the field that dates a record.
  virtual std::vector<record::BatchFile> History(const SourceContext& /*context*/,
                                                 const std::optional<FieldPath>& /*time*/) const {
    return {};
  }

  // How often it runs unless its setting has `every`. Zero: whenever Weir looks for work.
  virtual Duration default_every() const { return {}; }
  // The objects that it reads, so that Weir can refuse to write the same feed there.
  virtual std::optional<net::BucketLocation> bucket() const { return {}; }
};

struct SourceKind {
  std::string key;
  std::string example;  // Of the key's value, for someone who wrote no keys at all. It may be empty.
  int rank = 100;       // Messages list the kinds by this, and then by key.
  // Gets the whole `source:` setting when that has the key. It must allow `every`, which the runner reads.
  std::function<std::unique_ptr<Source>(const Setting&)> make;
};

// A file of src/sources adds its kind with a constant of this type.
struct SourceRegistration {
  explicit SourceRegistration(SourceKind kind);
};

// Null if the setting is absent or names a Kafka topic. A topic is followed rather than fetched: every worker
// reads its own partitions without pause, and the log and delivery need its options too
// (config::TopicOptions).
std::unique_ptr<Source> MakeSource(const Setting& source);

}  // namespace weir::sources
