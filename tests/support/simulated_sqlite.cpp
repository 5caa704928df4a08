#include "support/simulated_sqlite.h"

#include <sqlite3.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/error.h"
#include "base/files.h"
#include "support/simulated_disk.h"

namespace weir::testing {

struct SimulatedSqlite::Vfs {
  sqlite3_vfs table;  // First, so that SQLite's pointer to it is a pointer to this.
  FileSystem* files;
  std::string name;
};

namespace {

struct VfsFile {
  FileSystem& files;
  std::unique_ptr<File> file;
  std::string unsynced_directory;  // Like SQLite's own VFS, a journal's first sync covers its folder.
  std::deque<std::string> shared_memory;
};

struct VfsHandle {
  sqlite3_file base;
  VfsFile* file;
};

VfsFile& FileOf(sqlite3_file* handle) { return *reinterpret_cast<VfsHandle*>(handle)->file; }
FileSystem& FilesOf(sqlite3_vfs* vfs) { return *reinterpret_cast<SimulatedSqlite::Vfs*>(vfs)->files; }

int AsSqliteCode(int failure, const std::function<void()>& call) {
  try {
    call();
    return SQLITE_OK;
  } catch (const Error& error) {
    return std::string_view(error.what()).ends_with(SimulatedDisk::kFullMessage) ? SQLITE_FULL : failure;
  }
}

int VfsRead(sqlite3_file* handle, void* buffer, int size, sqlite3_int64 offset) {
  auto* bytes = static_cast<char*>(buffer);
  size_t got = 0;
  const int code =
      AsSqliteCode(SQLITE_IOERR_READ, [&] { got = FileOf(handle).file->ReadAt(offset, bytes, size); });
  if (code != SQLITE_OK || got == static_cast<size_t>(size)) return code;
  std::memset(bytes + got, 0, size - got);
  return SQLITE_IOERR_SHORT_READ;
}

int VfsSync(sqlite3_file* handle, int /*flags*/) {
  return AsSqliteCode(SQLITE_IOERR_FSYNC, [&] {
    VfsFile& file = FileOf(handle);
    file.file->Sync();
    if (!file.unsynced_directory.empty()) file.files.SyncDirectory(file.unsynced_directory);
    file.unsynced_directory.clear();
  });
}

int VfsMap(sqlite3_file* handle, int region, int size, int extend, void volatile** address) {
  std::deque<std::string>& regions = FileOf(handle).shared_memory;
  while (extend != 0 && std::ssize(regions) <= region) regions.emplace_back(size, '\0');
  *address = region < std::ssize(regions) ? regions[region].data() : nullptr;
  return SQLITE_OK;
}

const sqlite3_io_methods kVfsMethods = {
    .iVersion = 2,
    .xClose =
        [](sqlite3_file* handle) {
          delete &FileOf(handle);
          return SQLITE_OK;
        },
    .xRead = VfsRead,
    .xWrite =
        [](sqlite3_file* handle, const void* bytes, int size, sqlite3_int64 offset) {
          return AsSqliteCode(SQLITE_IOERR_WRITE, [&] {
            FileOf(handle).file->WriteAt(offset,
                                         {static_cast<const char*>(bytes), static_cast<size_t>(size)});
          });
        },
    .xTruncate =
        [](sqlite3_file* handle, sqlite3_int64 size) {
          return AsSqliteCode(SQLITE_IOERR_TRUNCATE, [&] { FileOf(handle).file->Truncate(size); });
        },
    .xSync = VfsSync,
    .xFileSize =
        [](sqlite3_file* handle, sqlite3_int64* size) {
          return AsSqliteCode(SQLITE_IOERR_FSTAT, [&] { *size = FileOf(handle).file->Size(); });
        },
    .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xCheckReservedLock =
        [](sqlite3_file*, int* reserved) {
          *reserved = 0;
          return SQLITE_OK;
        },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 4096; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = VfsMap,
    .xShmLock = [](sqlite3_file*, int, int, int) { return SQLITE_OK; },
    .xShmBarrier = [](sqlite3_file*) {},
    .xShmUnmap =
        [](sqlite3_file* handle, int) {
          FileOf(handle).shared_memory.clear();
          return SQLITE_OK;
        },
};

int VfsOpen(sqlite3_vfs* vfs, const char* path, sqlite3_file* handle, int flags, int* granted) {
  if (path == nullptr) {  // Scratch space, which no crash can matter to.
    sqlite3_vfs* real = sqlite3_vfs_find(nullptr);
    return real->xOpen(real, path, handle, flags, granted);
  }
  handle->pMethods = nullptr;
  return AsSqliteCode(SQLITE_CANTOPEN, [&] {
    FileSystem& files = FilesOf(vfs);
    const bool writes = (flags & SQLITE_OPEN_READWRITE) != 0;
    auto file = files.Open(path, writes ? FileSystem::Mode::kUpdate : FileSystem::Mode::kRead);
    const bool journal = (flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)) != 0;
    reinterpret_cast<VfsHandle*>(handle)->file =
        new VfsFile{files, std::move(file), journal ? DirectoryName(path) : ""};
    handle->pMethods = &kVfsMethods;
    if (granted != nullptr) *granted = flags;
  });
}

int VfsDelete(sqlite3_vfs* vfs, const char* path, int sync_directory) {
  return AsSqliteCode(SQLITE_IOERR_DELETE, [&] {
    FilesOf(vfs).Remove(path);
    if (sync_directory != 0) FilesOf(vfs).SyncDirectory(DirectoryName(path));
  });
}

int VfsAccess(sqlite3_vfs* vfs, const char* path, int /*flags*/, int* exists) {
  return AsSqliteCode(SQLITE_IOERR_ACCESS,
                      [&] { *exists = FilesOf(vfs).Stat(path).value_or(FileInfo{}).size > 0 ? 1 : 0; });
}

int VfsFullPath(sqlite3_vfs* /*vfs*/, const char* path, int size, char* out) {
  sqlite3_snprintf(size, out, "%s", path);
  return SQLITE_OK;
}

}  // namespace

SimulatedSqlite::SimulatedSqlite(FileSystem& files)
    : vfs_(std::make_unique<Vfs>(Vfs{*sqlite3_vfs_find(nullptr), &files, ""})) {
  vfs_->name = fmt::format("simulated-{}", static_cast<const void*>(vfs_.get()));
  sqlite3_vfs& table = vfs_->table;
  table.szOsFile = std::max<int>(table.szOsFile, sizeof(VfsHandle));
  table.zName = vfs_->name.c_str();
  table.xOpen = VfsOpen;
  table.xDelete = VfsDelete;
  table.xAccess = VfsAccess;
  table.xFullPathname = VfsFullPath;
  sqlite3_vfs_register(&table, 0);
}

SimulatedSqlite::~SimulatedSqlite() { sqlite3_vfs_unregister(&vfs_->table); }

const std::string& SimulatedSqlite::name() const { return vfs_->name; }

}  // namespace weir::testing
