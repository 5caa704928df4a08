#include "record/lake_table.h"

#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/temporary_file.h"
#include "base/text.h"
#include "net/helper.h"
#include "record/writer.h"

namespace weir::record {
namespace {

using OpenBytes = std::function<std::unique_ptr<ByteSource>()>;

Json IndexAtEnd(const TemporaryFile& file) {
  constexpr uint64_t kDigits = 16;
  const uint64_t end = file.size() - kDigits;
  const int64_t size = ParseInt(ReadAll(*file.Open(end, file.size()))).value_or(0);
  return Json::Parse(ReadAll(*file.Open(end - size, end)));
}

// An update writes anew each file that it touches, so the rows that were there before are taken out. Null if
// no row is left.
OpenBytes WithoutRows(const OpenBytes& added, const OpenBytes& removed,
                      const std::shared_ptr<TemporaryFile>& out, const ReadOptions& options) {
  const auto each_row = [&](const OpenBytes& open, const auto& take) {
    const std::unique_ptr<Reader> reader = OpenReader(open(), "", options);
    for (Record record; reader->Next(record);) {
      if (!record.readable())
        Fail(ErrorCode::kInvalid, "a row of the table cannot be read: {}", record.problem);
      take(*reader, record.raw);
    }
  };
  std::unordered_map<uint64_t, int64_t> before;
  each_row(removed, [&](const Reader& /*reader*/, std::string_view row) { ++before[Hash64(row)]; });
  const uint64_t start = out->size();
  std::unique_ptr<Writer> writer;
  each_row(added, [&](const Reader& reader, std::string_view row) {
    if (const auto seen = before.find(Hash64(row)); seen != before.end() && seen->second-- > 0) return;
    if (!writer) writer = OpenWriter(*out, reader.layout());
    writer->WriteRaw(row);
  });
  if (!writer) return nullptr;
  writer->Finish();
  return [out, start, end = out->size()] { return out->Open(start, end); };
}

}  // namespace

std::optional<LakeTable> TableOfLog(std::string_view path) {
  if (const size_t log = fmt::format("/{}", path).rfind("/_delta_log/"); log != std::string::npos)
    return LakeTable{"delta", log == 0 ? "." : std::string(path.substr(0, log - 1))};
  if (path.ends_with(".metadata.json") && BaseName(DirectoryName(path)) == "metadata")
    return LakeTable{"iceberg", DirectoryName(DirectoryName(path))};
  return std::nullopt;
}

std::vector<LakeCommit> ReadCommits(const LakeTable& table, const LakeReading& reading) {
  if (IsBucketUrl(table.location) && !table.location.starts_with("s3://")) {
    Fail(ErrorCode::kInvalid,
         "{} is a table, and Weir reads Delta and Iceberg only from a disk or S3. Mount the bucket, and name "
         "that folder",
         Printable(table.location));
  }
  std::string location = IsBucketUrl(table.location) ? table.location : AbsolutePath(table.location);
  while (location.size() > 1 && location.ends_with('/')) location.pop_back();
  const auto spool = std::make_shared<TemporaryFile>(reading.scratch);
  net::RunHelper("lake",
                 Json::Object({{"format", table.format},
                               {"location", location},
                               {"after", reading.after},
                               {"most", reading.most}}),
                 fmt::format("the {} table {} cannot be read", table.format == "delta" ? "Delta" : "Iceberg",
                             Printable(table.location)),
                 *spool, reading.cancel);
  const auto bytes_at = [&](const Json& range) -> OpenBytes {
    return [spool, from = range.At(0).AsInt(), to = range.At(1).AsInt()] { return spool->Open(from, to); };
  };
  const std::string folder = TableOfLog(location).value_or(LakeTable{"", location}).location;
  const Json index = IndexAtEnd(*spool);
  std::vector<LakeCommit> commits;
  for (const Json& entry : index.items()) {
    LakeCommit& commit = commits.emplace_back(LakeCommit{entry["id"].text()});
    OpenBytes rows = bytes_at(entry["added"]);
    if (!entry["removed"].is_null())
      rows = WithoutRows(rows, bytes_at(entry["removed"]), spool, {.scratch = reading.scratch});
    if (!rows) continue;
    const Time time = std::chrono::floor<std::chrono::seconds>(FromMillis(entry["time"].AsInt()));
    const std::string name =
        fmt::format("{}-{}-v{}.parquet", BaseName(folder), ReplaceAll(FormatTime(time), ":", "-"), commit.id);
    commit.file = {JoinPath(table.location, name), name, time, rows};
  }
  return commits;
}

}  // namespace weir::record
