#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "base/json.h"
#include "base/setting.h"
#include "net/endpoint.h"
#include "net/login.h"
#include "schema/source.h"
#include "time/time.h"

namespace weir::schema {

struct RegistryOptions {
  net::Endpoint server{.timeout = std::chrono::seconds(10)};  // Its headers have a password or a fixed token.
  std::shared_ptr<net::Login> oauth;
  std::string subject;  // Whose messages are read. An id means something else in another subject's context.
};

// From the top-level `registry:` key: a URL, or a map. Nothing if the key is absent.
std::optional<RegistryOptions> ParseRegistryOptions(const Setting& registry);

inline std::string SubjectOfTopic(const std::string& topic) { return topic + "-value"; }

// A client of a Confluent-compatible schema registry. It only reads. Safe to share between threads.
//
// "There is none" is answered only when the registry itself says so. Anything else that goes wrong on
// the way, such as no answer, a refused login or a proxy's error page, throws Error(kUnavailable).
// A schema whose type is unknown or whose references can never be resolved throws Error(kInvalid).
class Registry {
 public:
  // Schemas fetched by id are kept under `cache_folder` for good, unless it is empty.
  Registry(RegistryOptions options, FileSystem& files, const std::string& cache_folder);

  // Null if there is none. That answer is not cached, since the id may be registered later.
  std::shared_ptr<const Source> ById(uint32_t id);
  std::shared_ptr<const Source> ByGuid(std::string_view sixteen_bytes);

  struct Version {
    int64_t version = 0;
    uint32_t id = 0;
    Source source;
  };
  static constexpr int64_t kLatest = -1;
  std::optional<Version> BySubject(const std::string& subject, int64_t version = kLatest) const;
  std::vector<int64_t> Versions(const std::string& subject) const;  // Rising. Empty if there is none.

  // The subject's compatibility level, or else the registry's: "BACKWARD", "NONE", ...
  std::string Level(const std::string& subject) const;

 private:
  std::optional<Json> Get(const std::string& path) const;
  std::shared_ptr<const Source> Cached(const std::string& key, const std::string& path, std::string name);
  Source Resolve(const Json& reply, std::string name) const;
  void AddReferences(const Json& reply, std::string context, int depth, std::vector<std::string>& seen,
                     Source& source) const;

  RegistryOptions options_;
  std::string context_;  // ":.eu:", or empty for the default one.
  FileSystem& files_;
  std::string cache_folder_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Source>> cache_;
};

}  // namespace weir::schema
