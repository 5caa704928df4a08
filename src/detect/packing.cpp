#include "detect/packing.h"

#include "base/error.h"
#include "base/hash.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

constexpr std::string_view kSavedMark = "weir-baseline";
constexpr uint8_t kSavedFormat = 2;
constexpr size_t kSavedHeaderBytes = kSavedMark.size() + 1 + sizeof(uint64_t);
constexpr size_t kLongestPlainName = 200;

struct PackedField {
  FieldPath& path;
  FieldHistory& history;

  void Transfer(profile::Serializer& serializer) {
    serializer(1, path);
    serializer(2, history);
  }
};

std::string NameOfRow(const std::string& path) {
  return path.size() <= kLongestPlainName ? path : path.substr(0, kLongestPlainName) + Sha256Hex(path);
}

// A field that is lost, or is from another save, changes it too.
std::string ChecksumOfParts(std::string_view feed_wide, const std::vector<SavedBaseline::Field>& fields) {
  uint64_t sum = Hash64(feed_wide);
  for (const SavedBaseline::Field& field : fields) sum += Hash64(field.bytes);
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

[[noreturn]] void FailDamagedBaseline() {
  Fail(ErrorCode::kCorrupt, "the stored baseline is damaged; build it again with `weir learn --reset`");
}

}  // namespace

SavedBaseline Pack(std::string_view feed_wide, const FieldHistories& fields) {
  SavedBaseline saved;
  saved.fields.reserve(fields.size());
  for (const auto& [path, history] : fields) {
    const PackedField packed{const_cast<FieldPath&>(path), const_cast<FieldHistory&>(history)};
    saved.fields.push_back({NameOfRow(path.str()), profile::Serializer::Write(packed)});
  }
  saved.feed_wide = std::string(kSavedMark) + static_cast<char>(kSavedFormat);
  saved.feed_wide.append(ChecksumOfParts(feed_wide, saved.fields)).append(feed_wide);
  return saved;
}

std::string_view Unpack(const SavedBaseline& saved, FieldHistories& fields) {
  const std::string_view bytes = saved.feed_wide;
  if (bytes.size() < kSavedHeaderBytes || !bytes.starts_with(kSavedMark)) FailDamagedBaseline();
  const auto format = static_cast<uint8_t>(bytes[kSavedMark.size()]);
  if (format > kSavedFormat) {
    Fail(ErrorCode::kCorrupt,
         "the baseline was written by a newer Weir: it has format {}, and this program knows up to {}. "
         "Upgrade Weir",
         format, kSavedFormat);
  }
  const std::string_view feed_wide = bytes.substr(kSavedHeaderBytes);
  if (format != kSavedFormat ||
      bytes.substr(kSavedMark.size() + 1, sizeof(uint64_t)) != ChecksumOfParts(feed_wide, saved.fields))
    FailDamagedBaseline();
  for (const SavedBaseline::Field& field : saved.fields) {
    FieldPath path;
    FieldHistory history;
    PackedField packed{path, history};
    profile::Serializer::Read(field.bytes, packed);
    fields.emplace_hint(fields.end(), std::move(path), std::move(history));
  }
  return feed_wide;
}

}  // namespace weir::detect
