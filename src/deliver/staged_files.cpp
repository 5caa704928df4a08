#include "deliver/staged_files.h"

#include <set>

#include "base/files.h"

namespace weir::deliver {
namespace {

void SyncFolders(FileSystem& files, const std::set<std::string>& folders) {
  for (const std::string& folder : folders) files.SyncDirectory(folder);
}

void PublishFiles(FileSystem& files, const std::vector<control::StagedFile>& staged) {
  std::set<std::string> sources;
  std::set<std::string> targets;
  for (const control::StagedFile& file : staged) {
    const std::string target = DirectoryName(file.final_path);
    if (files.Stat(file.path)) {
      if (!files.Stat(target)) MakeDirectories(files, target);
      files.Rename(file.path, file.final_path);
    } else if (!files.Stat(target)) {
      continue;  // Published before a crash, and taken away with its folder since.
    }
    sources.insert(DirectoryName(file.path));
    targets.insert(target);
  }
  SyncFolders(files, targets);
  SyncFolders(files, sources);
}

}  // namespace

void SyncStaged(FileSystem& files, const std::vector<Receipt>& receipts) {
  std::set<std::string> folders;
  for (const Receipt& receipt : receipts) {
    if (receipt.staged) folders.insert(DirectoryName(receipt.staged->path));
  }
  SyncFolders(files, folders);
}

void PublishStaged(FileSystem& files, control::Tables& tables, const std::string& cursor) {
  const std::vector<control::StagedFile> staged = tables.products.Staged(cursor);
  if (staged.empty()) return;
  PublishFiles(files, staged);
  tables.products.ClearStaged(cursor);
}

}  // namespace weir::deliver
