#include "record/batch_files.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "net/bucket/bucket.h"
#include "record/byte_search.h"
#include "record/file_names.h"
#include "record/lake_table.h"
#include "time/name_dates.h"

namespace weir::record {
namespace {

constexpr int kMaxFolderDepth = 16;  // Ends a loop of links.

bool HasDate(const NameDate& date) { return date.day_first || date.month_first; }

// The folders right above a file that are partitions: dt=2020-11-09/region=eu, or for a file whose name has
// no date, 2020/11/09.
std::vector<std::string> PartitionsOf(const std::string& path) {
  const std::vector<std::string> folders = Split(DirectoryName(path), '/');
  const auto has_key = [](const std::string& folder) { return folder.find('=', 1) != std::string::npos; };
  const auto is_digits = [](const std::string& folder) {
    return !folder.empty() && folder.find_first_not_of("0123456789-_") == std::string::npos;
  };
  const auto keyed = std::find_if_not(folders.rbegin(), folders.rend(), has_key);
  const auto dated = std::find_if_not(keyed, folders.rend(), is_digits);
  const bool dates_it = HasDate(FindDateInName(Join({dated.base(), keyed.base()}, "-"))) &&
                        !HasDate(FindDateInName(BaseName(path)));
  return {dates_it ? dated.base() : keyed.base(), folders.end()};
}

struct FoundFile {
  BatchFile file;
  NameDate date;
};

// `below` is the path from the folder that was asked for, which may hold the date: 2020/11/09/part-0.
FoundFile DatedFile(const std::string& path, const std::string& below) {
  std::vector<std::string> parts = PartitionsOf(path);
  parts.push_back(BaseName(path));
  const std::string name = Join(parts, "-");
  const NameDate date = FindDateInName(name);
  return {{path, name}, HasDate(date) ? date : FindDateInName(below)};
}

struct Found {
  std::vector<FoundFile> files;
  std::vector<LakeTable> tables;
};

std::optional<LakeTable> TableIn(FileSystem& files, const std::string& folder,
                                 const std::vector<std::string>& names) {
  for (const char* log : {"_delta_log", "metadata"}) {
    const std::string path = JoinPath(folder, log);
    if (std::ranges::count(names, log) == 0 || !files.Stat(path).value_or(FileInfo()).is_directory) continue;
    for (const std::string& name : files.List(path)) {
      if (auto table = TableOfLog(JoinPath(path, name))) return table;
    }
  }
  return std::nullopt;
}

void Collect(FileSystem& files, const std::string& path, const std::string& below, int depth, Found& found) {
  const std::optional<FileInfo> info = files.Stat(path);
  if (!info && depth == 0) Fail(ErrorCode::kNotFound, "{}: no such file or folder", path);
  if (!info) return;
  if (!info->is_directory) {
    std::optional<LakeTable> table = TableOfLog(path);
    if (table && table->format == "iceberg") table->location = path;
    return table ? found.tables.push_back(*table) : found.files.push_back(DatedFile(path, below));
  }
  if (depth == kMaxFolderDepth)
    Fail(ErrorCode::kInvalid, "{}: folders are nested more than {} deep", path, depth);
  const std::vector<std::string> names = files.List(path);
  if (const std::optional<LakeTable> table = TableIn(files, path, names))
    return found.tables.push_back(*table);
  for (const std::string& name : names) {
    if (!IsHiddenOrTemporary(name))
      Collect(files, JoinPath(path, name), JoinPath(below, name), depth + 1, found);
  }
}

bool IsDataPath(const std::string& path) {
  // Consoles and Hadoop make empty objects that stand for folders.
  return !path.empty() && !path.ends_with('/') && !path.ends_with("_$folder$") &&
         std::ranges::none_of(Split(path, '/'), IsHiddenOrTemporary);
}

// The endpoint and the keys come from the environment.
void CollectObjects(const std::string& url, Found& found) {
  const Setting named = Setting::Parse("prefix: " + YamlQuote(url), url);
  const auto bucket = std::make_shared<net::Bucket>(net::ParseBucketLocation(named["prefix"], {}));
  const std::vector<net::BucketObject> objects = bucket->List();
  for (const net::BucketObject& object : objects) {
    const std::optional<LakeTable> table = TableOfLog(JoinPath(url, object.key));
    if (table && std::ranges::count(found.tables, table->location, &LakeTable::location) == 0)
      found.tables.push_back(*table);
  }
  for (const net::BucketObject& object : objects) {
    const std::string path = JoinPath(url, object.key);
    const auto has_it = [&](const LakeTable& table) { return path.starts_with(table.location + "/"); };
    if (!IsDataPath(object.key) || std::ranges::any_of(found.tables, has_it)) continue;
    found.files.push_back(DatedFile(path, object.key));
    found.files.back().file.download = [bucket, key = object.key] { return bucket->Get(key); };
  }
}

void RefuseTable(const LakeTable& table) {
  Fail(ErrorCode::kInvalid,
       "{} is a table, whose log says which files count; name it with `source: {{{}: LOCATION}}`",
       table.location == "." ? "the prefix" : Printable(table.location), table.format);
}

// One name that can be read only one way settles the others.
bool DayComesFirst(const std::vector<FoundFile>& found) {
  const FoundFile* doubtful = nullptr;
  bool day_first = false;
  bool month_first = false;
  for (const FoundFile& entry : found) {
    const NameDate& date = entry.date;
    day_first = day_first || (date.day_first && !date.month_first);
    month_first = month_first || (date.month_first && !date.day_first);
    if (date.day_first && date.month_first && date.day_first != date.month_first) doubtful = &entry;
  }
  if (doubtful != nullptr && day_first == month_first) {
    Fail(ErrorCode::kInvalid,
         "the date in the name {} can be {} or {}; write it as YYYY-MM-DD, or give it together with a file "
         "whose day is above 12",
         Printable(doubtful->file.name), FormatDate(*doubtful->date.day_first),
         FormatDate(*doubtful->date.month_first));
  }
  return day_first;
}

// Pads numbers, so that part-2 sorts before part-10.
std::string NaturalKey(std::string_view name) {
  constexpr size_t kWidth = 20;
  std::string key;
  for (size_t at = 0; at < name.size(); ++at) {
    if (IsAsciiDigit(name[at]) && (at == 0 || !IsAsciiDigit(name[at - 1]))) {
      const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
      key.append(kWidth - std::min(digits, kWidth), '0');
    }
    key += name[at];
  }
  return key;
}

std::vector<BatchFile> InDateOrder(std::vector<FoundFile> found) {
  const bool day_first = DayComesFirst(found);
  std::vector<std::tuple<std::optional<Time>, std::string, size_t>> order;
  for (auto& [file, date] : found) {
    file.date = date.day_first && (day_first || !date.month_first) ? date.day_first : date.month_first;
    order.emplace_back(file.date, NaturalKey(file.name), order.size());
  }
  std::sort(order.begin(), order.end());
  std::vector<BatchFile> batches;
  batches.reserve(order.size());
  for (const auto& entry : order) batches.push_back(std::move(found[std::get<size_t>(entry)].file));
  return batches;
}

}  // namespace

bool IsBucketUrl(std::string_view path) { return net::CloudOf(path).has_value(); }

std::vector<BatchFile> ListBatchFiles(FileSystem& files, const std::vector<std::string>& paths) {
  Found found;
  for (const std::string& path : paths) {
    if (path == "-") {
      found.files.push_back({{"-", "stdin"}});
    } else if (IsBucketUrl(path)) {
      CollectObjects(path, found);
    } else {
      Collect(files, path, "", 0, found);
    }
  }
  std::vector<BatchFile> batches = InDateOrder(std::move(found.files));
  for (const LakeTable& table : found.tables) {
    for (LakeCommit& commit : ReadCommits(table)) {
      if (commit.file) batches.push_back(*std::move(commit.file));
    }
  }
  return batches;
}

std::vector<BatchFile> ListPlainFiles(FileSystem& files, const std::string& folder) {
  Found found;
  Collect(files, folder, "", 0, found);
  std::ranges::for_each(found.tables, RefuseTable);
  return InDateOrder(std::move(found.files));
}

std::vector<BatchFile> SortBatchPaths(const std::vector<std::string>& paths) {
  std::vector<FoundFile> found;
  for (const std::string& path : paths) {
    if (const std::optional<LakeTable> table = TableOfLog(path)) RefuseTable(*table);
    if (IsDataPath(path)) found.push_back(DatedFile(path, path));
  }
  return InDateOrder(std::move(found));
}

std::string TableFolder(const std::string& path) {
  std::string folder = DirectoryName(path);
  for (size_t count = PartitionsOf(path).size(); count > 0; --count) folder = DirectoryName(folder);
  return folder;
}

void RequireReadable(FileSystem& files, const std::vector<BatchFile>& batches, const ReadOptions& options) {
  const BatchFile* first = nullptr;
  uint64_t line = 0;
  std::string problem;
  for (const BatchFile& file : batches) {
    if (!CanReadTwice(files, file)) return;
    Record record;
    for (const auto reader = ReadBatchFile(files, file, options); reader->Next(record);) {
      if (record.readable()) return;
      if (first == nullptr) std::tie(first, line, problem) = std::tuple(&file, record.line, record.problem);
    }
  }
  if (first != nullptr) FailUnreadable(batches.size(), first->path, line, problem);
}

void FailUnreadable(size_t files, std::string_view first, uint64_t line, std::string_view problem) {
  Fail(ErrorCode::kInvalid, "no record{} can be read. {}:{}: {}",
       files > 1 ? " of these " + Count(static_cast<int64_t>(files), "file") : "", Printable(first), line,
       problem);
}

bool CanReadTwice(FileSystem& files, const BatchFile& file) {
  return file.download || (file.path != "-" && files.Stat(file.path).value_or(FileInfo()).size > 0);
}

std::unique_ptr<ByteSource> OpenBatchFile(FileSystem& files, const BatchFile& file) {
  if (file.download) return file.download();
  return file.path == "-" ? StandardInput() : OpenSource(files, file.path);
}

std::unique_ptr<Reader> ReadBatchFile(FileSystem& files, const BatchFile& file, const ReadOptions& options) {
  ReadOptions in_place = options;
  if (!file.download && CanReadTwice(files, file)) in_place.file = file.path;
  return OpenReader(OpenBatchFile(files, file), file.name, in_place);
}

std::optional<Time> DateInName(std::string_view name) {
  const NameDate date = FindDateInName(name);
  if (date.day_first && date.month_first && date.day_first != date.month_first) return std::nullopt;
  return date.day_first ? date.day_first : date.month_first;
}

std::string Stem(std::string_view name) { return std::string(SplitName(name).stem); }

}  // namespace weir::record
