#include "upkeep/later_acts.h"

#include <mutex>

#include "base/error.h"
#include "upkeep/backup.h"

namespace weir::upkeep {
namespace {

constexpr std::string_view kLaterActsFile = "later.json";

Json NotesOf(FileSystem& files, const std::string& backup) {
  const std::string path = JoinPath(backup, kLaterActsFile);
  return files.Stat(path) ? ReadVersioned(files, path) : Json::Object();
}

std::string IdentityOfBackup(FileSystem& files, const std::string& backup) {
  return std::to_string(files.Stat(config::StateFolder{backup}.database()).value_or(FileInfo()).identity);
}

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
                     Json::Object({{"original", NotesOf(files, path)["original"]},
                                   {"revoked_tokens", all.revoked_tokens},
                                   {"erasures", all.erasures}}));
    } catch (const Error&) {
      unreached.push_back(path);
    }
  }
  return unreached;
}

void BeginNotes(FileSystem& files, const std::string& backup) {
  WriteVersioned(files, JoinPath(backup, kLaterActsFile),
                 Json::Object({{"original", IdentityOfBackup(files, backup)}}));
}

LaterActs ActsAfter(FileSystem& files, const std::string& backup) {
  const Json notes = NotesOf(files, backup);
  return {notes["revoked_tokens"].AsStrings(), notes["erasures"].AsStrings()};
}

bool IsOriginal(FileSystem& files, const std::string& backup) {
  return NotesOf(files, backup)["original"].text() == IdentityOfBackup(files, backup);
}

}  // namespace weir::upkeep
