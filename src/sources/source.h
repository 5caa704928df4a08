#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file_system.h"
#include "record/reader.h"
#include "sources/options.h"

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
  std::string spool_path;  // A batch is gathered in files of this prefix, and lands only once it is whole.
  record::ReadOptions read;
  const std::atomic<bool>* cancel = nullptr;
};

// Each runs its source once, and returns the notices that hold now. A failure throws an Error that
// quotes no secret, and lands no part of a batch.
std::vector<SourceNotice> FetchDirectory(const DirectorySourceOptions& options, const SourceContext& context,
                                         SourceIntake& intake);
std::vector<SourceNotice> FetchPoll(const SourceOptions& options, const SourceContext& context,
                                    SourceIntake& intake);
std::vector<SourceNotice> FetchCommand(const SourceOptions& options, const SourceContext& context,
                                       SourceIntake& intake);
std::vector<SourceNotice> FetchBucket(const BucketSourceOptions& options, const SourceContext& context,
                                      SourceIntake& intake);

// Try a source without landing anything, and say what they found.
std::string CheckDirectory(const DirectorySourceOptions& options, FileSystem& files);
std::string CheckBucket(const BucketSourceOptions& options);
std::string CheckPoll(const SourceOptions& options);
std::string CheckCommand(const SourceOptions& options);

}  // namespace weir::sources
