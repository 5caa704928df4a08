#include "cluster/worker_id.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"

namespace weir::cluster {
namespace {

constexpr int64_t kWorkerFileVersion = 1;

}  // namespace

std::string WorkerIdPath(const config::StateFolder& folder) { return JoinPath(folder.root, "worker.json"); }

std::string WorkerId(FileSystem& files, const config::StateFolder& folder) {
  const std::string path = WorkerIdPath(folder);
  if (!files.Stat(path))
    WriteFile(files, path,
              Json::Object({{"version", kWorkerFileVersion}, {"id", ToHex(RandomBytes(6))}}).Pretty());
  const Json stored = Json::Parse(ReadFile(files, path));
  if (stored["version"].IntOr(0) != kWorkerFileVersion)
    Fail(ErrorCode::kCorrupt, "{} was written by a newer Weir; upgrade Weir", path);
  return stored["id"].AsString();
}

}  // namespace weir::cluster
