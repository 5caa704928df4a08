#include "log/embedded/format.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::log {
namespace {

constexpr std::string_view kFileMagic = "WEIRLOG\n";
constexpr int kChecksumBytes = 8;

}  // namespace

void AppendLittleEndian(uint64_t value, int size, std::string& out) {
  for (int i = 0; i < size; ++i) out.push_back(static_cast<char>(value >> (8 * i)));
}

uint64_t ReadLittleEndian(std::string_view bytes, size_t at, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; ++i) value |= uint64_t{static_cast<unsigned char>(bytes[at + i])} << (8 * i);
  return value;
}

FileHeader NewFileHeader(int64_t segment, int64_t anchor, int64_t skipped) {
  return {.segment = segment,
          .anchor = anchor,
          .skipped = skipped,
          .salt = ReadLittleEndian(RandomBytes(8), 0, 8)};
}

std::string Encode(const FileHeader& header) {
  std::string out(kFileMagic);
  AppendLittleEndian(kFormatVersion, 4, out);
  AppendLittleEndian(header.segment, 8, out);
  AppendLittleEndian(header.anchor, 8, out);
  AppendLittleEndian(header.skipped, 8, out);
  AppendLittleEndian(header.salt, 8, out);
  AppendLittleEndian(Hash64(out), kChecksumBytes, out);
  return out;
}

FileHeader ReadFileHeader(File& file, const std::string& path, int64_t segment) {
  std::string bytes(kFileHeaderBytes, '\0');
  const size_t checked = bytes.size() - kChecksumBytes;
  if (file.ReadAt(0, bytes.data(), bytes.size()) != bytes.size() || !bytes.starts_with(kFileMagic) ||
      Hash64(bytes.substr(0, checked)) != ReadLittleEndian(bytes, checked, kChecksumBytes)) {
    Fail(ErrorCode::kCorrupt, "{}: the file's header is damaged. Next: weir mend BACKUP", path);
  }
  if (const uint64_t version = ReadLittleEndian(bytes, 8, 4); version != kFormatVersion) {
    Fail(ErrorCode::kCorrupt, "{} has log format {}, and this Weir reads format {}. Upgrade Weir.", path,
         version, kFormatVersion);
  }
  const FileHeader header{.segment = static_cast<int64_t>(ReadLittleEndian(bytes, 12, 8)),
                          .anchor = static_cast<int64_t>(ReadLittleEndian(bytes, 20, 8)),
                          .skipped = static_cast<int64_t>(ReadLittleEndian(bytes, 28, 8)),
                          .salt = ReadLittleEndian(bytes, 36, 8)};
  if (header.segment != segment) {
    Fail(ErrorCode::kCorrupt, "{} belongs to segment {} of the log. Was it renamed?", path, header.segment);
  }
  return header;
}

void AppendFrameHeader(const FrameHeader& frame, uint64_t salt, int64_t offset, std::string& out) {
  const size_t start = out.size();
  out += kFrameMagic;
  out += static_cast<char>(frame.kind);
  AppendLittleEndian(frame.length, 4, out);
  AppendLittleEndian(frame.sequence.value, 8, out);
  AppendLittleEndian(frame.synced.value, 8, out);
  AppendLittleEndian(frame.hash, 8, out);
  AppendLittleEndian(Hash64(std::string_view(out).substr(start), salt + offset), kChecksumBytes, out);
}

std::optional<FrameHeader> DecodeFrameHeader(std::string_view bytes, uint64_t salt, int64_t offset) {
  constexpr size_t kChecked = kFrameHeaderBytes - kChecksumBytes;
  if (bytes.size() < kFrameHeaderBytes ||
      Hash64(bytes.substr(0, kChecked), salt + offset) != ReadLittleEndian(bytes, kChecked, kChecksumBytes)) {
    return std::nullopt;
  }
  return FrameHeader{.kind = static_cast<FrameKind>(bytes[3]),
                     .length = static_cast<uint32_t>(ReadLittleEndian(bytes, 4, 4)),
                     .sequence = {static_cast<int64_t>(ReadLittleEndian(bytes, 8, 8))},
                     .synced = {static_cast<int64_t>(ReadLittleEndian(bytes, 16, 8))},
                     .hash = ReadLittleEndian(bytes, 24, 8)};
}

std::string SegmentPath(const std::string& directory, int64_t segment) {
  return JoinPath(directory, fmt::format("{:012}{}", segment, kSegmentEnding));
}

std::string EntryPath(const std::string& directory, Location start, std::string_view ending) {
  return JoinPath(directory, fmt::format("{:012}-{:012}{}", start.segment, start.offset, ending));
}

std::optional<Location> ParseFileName(std::string_view name, std::string_view ending) {
  if (!name.ends_with(ending)) return std::nullopt;
  name.remove_suffix(ending.size());
  const size_t dash = name.find('-');
  const auto segment = ParseInt(name.substr(0, dash));
  const auto offset = dash == std::string_view::npos ? 0 : ParseInt(name.substr(dash + 1));
  if (!segment || !offset) return std::nullopt;
  return Location{*segment, *offset};
}

std::vector<int64_t> ListSegments(FileSystem& files, const std::string& directory) {
  std::vector<int64_t> segments;
  for (const std::string& name : files.List(directory)) {
    if (const auto place = ParseFileName(name, kSegmentEnding)) segments.push_back(place->segment);
  }
  return segments;
}

}  // namespace weir::log
