#include "control/migrations/format1.h"

#include <numeric>

#include "base/error.h"
#include "base/hash.h"
#include "control/migrations/recoder.h"

namespace weir::control {
namespace {
namespace format1 {

// Each function is named after the type that it recodes, and takes its members in the order of format 1.

constexpr uint32_t kItem = Recoder::kItem;
constexpr size_t kClasses = 9;
constexpr size_t kTraits = 20;
constexpr size_t kQuantiles = 5;
constexpr size_t kSeries = 3;

// The counts by class, which decide what else was written.
struct Classes {
  std::vector<uint64_t> counts;

  bool scalars() const { return std::accumulate(&counts[2], &counts[7], uint64_t{0}) != 0; }
  bool numbers() const { return counts[3] + counts[4] != 0; }
  bool text() const { return counts[6] != 0; }
  bool arrays() const { return counts[7] != 0; }
};

void UnsignedItem(Recoder& r) { r.Unsigned(kItem); }
void SignedItem(Recoder& r) { r.Signed(kItem); }
void TextItem(Recoder& r) { r.Text(kItem); }

uint64_t Tally(Recoder& r) {
  const uint64_t count = r.Sparse(1);
  if (count != 0) r.Unsigned(2);
  return count;
}

void Magnitude(Recoder& r) {
  r.Signed(1, -64);
  r.Signed(2);
  r.Struct(3, Tally);
  r.Double(4);
  r.Double(5);
}

void TimeFormat(Recoder& r) {
  r.Text(1);
  for (uint32_t tag = 2; tag <= 6; ++tag) r.Unsigned(tag);
  r.Struct(7, Tally);
  r.Text(8);
}

void Value(Recoder& r) {
  r.Hash(1, 4);
  r.Struct(2, Tally);
  r.Text(3);
}

void Sample(Recoder& r) {
  r.Hash(1, 4);
  r.Sparse(2);
  r.Sparse(3);
  if (r.Read() != 0) r.Double(4);
}

void FieldProfile(Recoder& r) {
  for (uint32_t tag = 1; tag <= 3; ++tag) r.Unsigned(tag);
  for (uint32_t tag = 4; tag <= 6; ++tag) r.Struct(tag, Tally);
  Classes has;
  r.Array(7, kClasses, [&](Recoder&) { r.Struct(kItem, [&](Recoder&) { has.counts.push_back(Tally(r)); }); });
  if (has.numbers()) {
    for (uint32_t tag = 8; tag <= 10; ++tag) r.Struct(tag, Tally);
    r.Double(11);
    r.Unsigned(12);
    r.Unsigned(13);
    r.Structs(14, Magnitude);
  }
  if (has.text()) {
    r.Array(15, kTraits, [&](Recoder&) { r.Struct(kItem, Tally); });
    for (uint32_t tag = 16; tag <= 18; ++tag) r.Unsigned(tag);
    r.Text(19);
  }
  if (has.arrays()) {
    r.Unsigned(20);
    r.Unsigned(21);
    r.Struct(22, Tally);
  }
  r.Structs(23, TimeFormat);
  r.Unsigned(24);
  r.Structs(25, Value);
  r.Structs(26, Sample);
}

void RowHash(Recoder& r) {
  r.Hash(1, 8);
  r.Unsigned(2);
}

void Profile(Recoder& r) {
  for (uint32_t tag = 1; tag <= 3; ++tag) r.Unsigned(tag);
  r.Structs(4, RowHash);
  r.Map(5, [&](Recoder&) { r.Struct(kItem, FieldProfile); });
}

void Moment(Recoder& r) {
  r.Signed(1);
  r.Signed(2);
  r.Unsigned(3);
}

void ValueCount(Recoder& r) {
  r.Hash(1, 4);
  r.Unsigned(2);
}

void Snapshot(Recoder& r) {
  r.Struct(1, Moment);
  r.Sparse(2);
  r.Unsigned(3);
  Classes has;
  r.Array(4, kClasses, [&](Recoder&) { has.counts.push_back(r.Unsigned(kItem)); });
  if (has.arrays()) r.Float(5);
  if (!has.scalars()) return;
  r.Unsigned(6);
  r.Float(7);
  r.Statistic(8);
  r.Structs(9, ValueCount);
  r.List(10, UnsignedItem);
  r.Sparse(11);
  if (!has.numbers()) return;
  for (uint32_t tag = 12; tag <= 14; ++tag) r.Sparse(tag);
  r.Double(15);
  r.Float(16);
  r.Float(17);
  r.Statistic(18);
  r.Array(19, kQuantiles, [&](Recoder&) { r.Double(kItem); });
}

void FieldHistory(Recoder& r) {
  r.Struct(1, FieldProfile);
  r.Structs(2, Snapshot);
  r.Unsigned(3);
}

void BatchSnapshot(Recoder& r) {
  r.Struct(1, Moment);
  r.Unsigned(2);
  r.Text(3);
  for (uint32_t tag = 4; tag <= 6; ++tag) r.Unsigned(tag);
  r.Float(7);
  r.Float(8);
  r.List(9, UnsignedItem);
}

void BatchHistory(Recoder& r) { r.Structs(1, BatchSnapshot); }

void KnownLayout(Recoder& r) {
  r.Text(1);
  r.List(2, TextItem);
}

struct FieldRow {
  std::string path;
  std::string bytes;
};

void Memory(Recoder& r, std::vector<FieldRow>& fields) {
  r.Unsigned(1);
  r.Unsigned(2);
  r.Struct(3, KnownLayout);
  r.List(4, TextItem);
  r.List(5, TextItem);
  for (uint64_t left = r.Read(); left != 0; --left) {
    FieldRow& field = fields.emplace_back();
    field.bytes = r.Aside([&](Recoder&) {
      field.path = r.Text(1);
      r.Struct(2, FieldHistory);
    });
  }
  r.Array(6, kSeries, [&](Recoder&) { r.Struct(kItem, BatchHistory); });
}

void Change(Recoder& r) {
  r.Text(1);
  r.Text(2);
  for (uint32_t tag = 3; tag <= 8; ++tag) r.Unsigned(tag);
  r.Signed(9);
  r.Map(10, [&](Recoder&) { r.Struct(kItem, FieldHistory); });
  r.Struct(11, BatchHistory);
  r.Struct(12, KnownLayout);
  r.List(13, SignedItem);
}

void PastRename(Recoder& r) {
  r.Text(1);
  r.Text(2);
  r.Unsigned(3);
}

void Piece(Recoder& r) {
  r.Signed(1);
  r.Text(2);
  r.Unsigned(3);
}

void RateTest(Recoder& r) {
  for (uint32_t tag = 1; tag <= 3; ++tag) r.Unsigned(tag);
  for (uint32_t tag = 4; tag <= 6; ++tag) r.Float(tag);
  if (r.Double(7) > 0) {
    r.Double(8);
    r.Double(9);
    r.Signed(10);
    r.Text(11);
  }
}

void RateTrackers(Recoder& r) {
  r.Map(1, [&](Recoder&) { r.Structs(kItem, RateTest); });
}

void Stream(Recoder& r) {
  r.Struct(1, Profile);
  r.Structs(2, Piece);
  r.Struct(3, Moment);
  r.Unsigned(4);
  r.List(5, TextItem);
  r.Struct(6, RateTrackers);
  if (r.Read() != 0) r.Signed(7);
  r.Unsigned(8);
  r.Unsigned(9);
}

void Cadence(Recoder& r) {
  r.List(1, SignedItem);
  r.List(2, SignedItem);
  r.Signed(3);
  r.Signed(4);
}

void Baseline(Recoder& r, std::vector<FieldRow>& fields) {
  r.Struct(1, [&](Recoder&) {
    r.Struct(1, [&](Recoder&) { Memory(r, fields); });
    r.Structs(2, Change);
    r.Structs(3, PastRename);
  });
  r.Struct(2, Stream);
  r.Struct(3, Cadence);
  r.Double(4);
  r.Double(5);
  r.Text(6);
}

void FormCount(Recoder& r) {
  r.Text(1);
  r.Unsigned(2);
}

void FieldPoint(Recoder& r) {
  r.Text(1);
  r.Unsigned(2);
  for (uint32_t tag = 3; tag <= 6; ++tag) r.Sparse(tag);
  r.Float(7);
  r.Unsigned(8);
  r.Structs(9, FormCount);
  r.Sparse(10);
  r.Sparse(11);
}

void FeedPoint(Recoder& r) {
  r.Text(1);
  for (uint32_t tag = 2; tag <= 5; ++tag) r.Signed(tag);
  for (uint32_t tag = 6; tag <= 11; ++tag) r.Unsigned(tag);
  r.Structs(12, FieldPoint);
}

std::string BytesOf(uint64_t checksum) { return {reinterpret_cast<const char*>(&checksum), sizeof checksum}; }

// Returns the feed-wide part. A damaged baseline is kept as it is, so that it stops only its own feed.
std::string SplitBaseline(std::string_view saved, std::vector<FieldRow>& fields) {
  constexpr std::string_view kMark = "weir-baseline\x01";
  const std::string_view body = saved.substr(std::min(saved.size(), kMark.size() + sizeof(uint64_t)));
  if (!saved.starts_with(std::string(kMark) + BytesOf(Hash64(body)))) return std::string(saved);
  const std::string feed_wide = Recoder(body).Aside([&](Recoder& r) { Baseline(r, fields); });
  uint64_t checksum = Hash64(feed_wide);
  for (const FieldRow& field : fields) checksum += Hash64(field.bytes);
  return "weir-baseline\x02" + BytesOf(checksum) + feed_wide;
}

void MoveBaselines(store::Database& database) {
  constexpr size_t kLongestPlainName = 200;
  for (const store::Row& row : database.Query("SELECT feed, version FROM baselines")) {
    std::vector<FieldRow> fields;
    const std::string feed_wide = SplitBaseline(
        database.QueryValue("SELECT saved FROM baselines WHERE feed = ?", {row[0]}).text(), fields);
    database.Execute("INSERT INTO feed_baselines VALUES (?, ?, ?)", {row[0], row[1], store::Blob{feed_wide}});
    for (const auto& [path, bytes] : fields) {
      const std::string name =
          path.size() <= kLongestPlainName ? path : path.substr(0, kLongestPlainName) + Sha256Hex(path);
      database.Execute("INSERT INTO field_baselines VALUES (?, ?, ?, ?)",
                       {row[0], name, Hash64(bytes), store::Blob{bytes}});
    }
  }
}

// Nothing is decided from charts, so a point that cannot be read becomes a gap in them.
std::string RecodedTally(std::string_view saved) {
  try {
    return Recoder(saved).Aside(FeedPoint);
  } catch (const Error&) {
    return "";
  }
}

void RecodeChronicle(store::Database& database) {
  for (const store::Row& key : database.Query("SELECT feed, span, position FROM chronicle")) {
    const store::Value saved =
        database.QueryValue("SELECT tally FROM chronicle WHERE feed = ? AND span = ? AND position = ?", key);
    database.Execute("UPDATE chronicle SET tally = ? WHERE feed = ? AND span = ? AND position = ?",
                     {store::Blob{RecodedTally(saved.text())}, key[0], key[1], key[2]});
  }
}

}  // namespace format1
}  // namespace

void RecodeFormat1(store::Database& database) {
  format1::MoveBaselines(database);
  format1::RecodeChronicle(database);
}

}  // namespace weir::control
