#include "upkeep/later_acts.h"

#include <mutex>

#include "base/error.h"
#include "upkeep/backup.h"

namespace weir::upkeep {
namespace {

constexpr std::string_view kLaterActsFile = "later.json";

}  // namespace

std::vector<std::string> NoteInBackups(FileSystem& files, const config::StateFolder& state,
                                       const LaterActs& acts) {
  static std::mutex one_writer;  // Other processes are kept out by the state folder's lock.
  const std::scoped_lock lock(one_writer);
  std::vector<std::string> unreached;
  const Json backups = KnownBackups(files, state);
  for (const Json& backup : backups.items()) {
    const std::string& path = backup["path"].text();
    try {
      LaterActs all = ActsAfter(files, path);
      all.revoked_tokens.insert(all.revoked_tokens.end(), acts.revoked_tokens.begin(),
                                acts.revoked_tokens.end());
      all.erasures.insert(all.erasures.end(), acts.erasures.begin(), acts.erasures.end());
      WriteVersioned(files, JoinPath(path, kLaterActsFile),
                     Json::Object({{"revoked_tokens", all.revoked_tokens}, {"erasures", all.erasures}}));
    } catch (const Error&) {
      unreached.push_back(path);
    }
  }
  return unreached;
}

LaterActs ActsAfter(FileSystem& files, const std::string& backup) {
  const std::string path = JoinPath(backup, kLaterActsFile);
  if (!files.Stat(path)) return {};
  const Json acts = ReadVersioned(files, path);
  return {acts["revoked_tokens"].AsStrings(), acts["erasures"].AsStrings()};
}

}  // namespace weir::upkeep
